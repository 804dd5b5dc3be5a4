// Fills the layers that folium made. Users' text only ever reaches the page as textContent.
addEventListener("DOMContentLoaded", () => {
  const data = JSON.parse(document.getElementById("data").textContent);
  const map = window[data.map];
  const clusters = Object.values(data.clusters).map((name) => window[name]);
  const drawn = [];
  const routes = [];
  const lanes = [];

  function unpack(steps) {
    const points = [];
    for (let n = 0, lat = 0, lon = 0; n < steps.length; n += 2) {
      points.push([(lat += steps[n]) / data.units, (lon += steps[n + 1]) / data.units]);
    }
    return points;
  }

  function element(text, className, style) {
    const node = Object.assign(document.createElement("div"), { textContent: text, className });
    Object.assign(node.style, style);
    return node;
  }

  function shapeOf(drawing, n, paths) {
    const color = drawing.colour[n];
    const interactive = drawing.about[n] !== null;
    if (drawing.kind === "points") {
      const radius = drawing.width[n] / 2;
      return L.circleMarker(paths[0][0], { color, interactive, radius, stroke: false, fillOpacity: drawing.opacity });
    }
    if (drawing.kind === "areas") {
      const look = { color, interactive, stroke: false, fillOpacity: drawing.opacity, smoothFactor: 0 };
      if (drawing.role === "outline") {
        Object.assign(look, { stroke: true, weight: 1, opacity: drawing.opacity, fillOpacity: 0.09 });
      } else if (drawing.on_water) {
        Object.assign(look, { pane: "water", interactive: false });
      } else if (drawing.role === "density") {
        Object.assign(look, { stroke: true, weight: 1.5 }); // keeps tiny cells visible, and hides their seams
      }
      return L.polygon(paths, look);
    }
    const dashArray = drawing.dashed ? "5 4" : null;
    return L.polyline(paths, { color, interactive, dashArray, weight: drawing.width[n], opacity: drawing.opacity });
  }

  function draw(drawing) {
    if (drawing.picture) {
      const look = { pane: "beneath", opacity: drawing.opacity, className: "cells" };
      return L.imageOverlay(drawing.picture, drawing.bounds, look).addTo(window[drawing.layer]);
    }
    const features = new Map();
    drawing.feature.forEach((own, n) => {
      const feature = drawing.kind === "points" ? n : own;
      if (!features.has(feature)) features.set(feature, { n, paths: [] });
      features.get(feature).paths.push(unpack(drawing.paths[n]));
    });
    const lightestFirst = [...features.values()].sort((a, b) => drawing.width[a.n] - drawing.width[b.n]);
    for (const { n, paths } of lightestFirst) {
      const cluster = drawing.cluster[n];
      const layer = window[(drawing.byCluster && data.clusters[cluster]) || drawing.layer];
      if (!layer) continue;
      const shape = shapeOf(drawing, n, paths);
      if (drawing.role === "main" && drawing.kind === "lines") {
        const casing = { color: "#fff", weight: drawing.width[n] * 1.5, opacity: 0.7, interactive: false };
        drawn.push(L.polyline(paths, casing).addTo(layer));
        if (cluster in data.numbers) routes.push({ cluster, shape, path: paths[0] });
      }
      if (drawing.arrow?.[n]) lanes.push({ shape, path: paths[0] });
      if (drawing.role === "density" && !drawing.on_water) {
        map.on("moveend", () => {
          const [a, , b] = paths[0].map((corner) => map.project(corner));
          shape.setStyle({ color: a.distanceTo(b) < 3 ? COLOURS.afar : drawing.colour[n] });
        });
      }
      if (drawing.about[n] !== null) {
        shape.bindTooltip(() => element(drawing.about[n], ""), { sticky: true });
        if (drawing.kind === "lines") {
          shape.on("mouseover", () => shape.setStyle({ weight: drawing.width[n] + 3, opacity: 1 }));
          shape.on("mouseout", () => shape.setStyle({ weight: drawing.width[n], opacity: drawing.opacity }));
        }
      }
      drawn.push(shape.addTo(layer));
    }
  }

  // Numbers and arrows go where there is room at this zoom, the busiest routes first.
  const marks = L.layerGroup().addTo(map);
  function placeMarks() {
    marks.clearLayers();
    const screen = L.bounds([0, 0], map.getSize());
    const taken = [];
    const numbered = new Set();
    for (const arrow of [false, true]) {
      for (const { cluster, shape, path } of arrow ? [...routes, ...lanes] : routes) {
        const number = data.numbers[cluster];
        if (!map.hasLayer(shape) || (!arrow && numbered.has(number))) continue;
        const points = path.map((place) => map.latLngToContainerPoint(place));
        const along = [0];
        points.slice(1).forEach((point, n) => along.push(along[n] + point.distanceTo(points[n])));
        const speck = along.at(-1) < 8; // a number would hide it, so goes beside it
        if (along.at(-1) < 36 && (arrow || !speck)) continue;
        for (const share of arrow ? [0.8, 0.2, 0.65, 0.35] : [0.5, 0.35, 0.65, 0.2, 0.8]) {
          const n = Math.max(1, along.findIndex((far) => far > share * along.at(-1)));
          const leg = points[n].subtract(points[n - 1]);
          const part = (share * along.at(-1) - along[n - 1]) / (along[n] - along[n - 1]);
          const spot = speck ? points[0].subtract([0, 12]) : points[n - 1].add(leg.multiplyBy(part));
          if (!screen.contains(spot) || taken.some((other) => other.distanceTo(spot) < 32)) continue;
          const html = arrow
            ? element("", "arrow", { background: shape.options.color, rotate: `${Math.atan2(leg.y, leg.x)}rad` })
            : element(number, "number", { borderColor: shape.options.color });
          const icon = L.divIcon({ html, className: "", iconSize: [0, 0] });
          L.marker(map.containerPointToLatLng(spot), { icon, interactive: false, keyboard: false }).addTo(marks);
          taken.push(spot);
          numbered.add(number);
          break;
        }
      }
    }
  }

  const scale = L.control({ position: "bottomleft" });
  scale.onAdd = () => element("", "scale");
  function drawScale() {
    const y = map.getSize().y / 2;
    const most = map.distance(map.containerPointToLatLng([0, y]), map.containerPointToLatLng([150, y])) / 1852;
    const power = 10 ** Math.floor(Math.log10(most));
    const nm = [5, 2, 1].find((n) => n * power <= most) * power;
    scale.getContainer().textContent = `${+nm.toPrecision(1)} nm`;
    scale.getContainer().style.width = `${(150 * nm) / most}px`;
  }

  const land = { color: COLOURS.shore, weight: 1, fillColor: COLOURS.land, fillOpacity: 1, interactive: false, smoothFactor: 0.3 };
  const shores = data.land.paths.map(unpack);
  map.createPane("water").style.zIndex = 340;
  map.createPane("beneath").style.zIndex = 350;
  L.polygon(shores, { ...land, pane: "beneath" }).addTo(map);

  // A river's banks go first, and its water over them. Both keep their width in metres.
  const reaches = data.rivers.paths.map(unpack);
  const rivers = [COLOURS.shore, COLOURS.water].map((color) =>
    L.polyline(reaches, { color, interactive: false, pane: "beneath" }).addTo(map));
  function widenRivers() {
    const middle = map.getSize().divideBy(2);
    const pixel = map.distance(map.containerPointToLatLng(middle), map.containerPointToLatLng(middle.add([100, 0]))) / 100;
    const weight = data.rivers.width / pixel;
    rivers.forEach((line, n) => line.setStyle({ stroke: weight > 0.7, weight: weight + (n ? 0 : 1.4) }));
  }

  const cells = data.drawings.filter((drawing) => drawing.role === "density");
  cells.forEach(draw);
  if (cells.some((drawing) => !drawing.on_water)) drawn.push(L.polygon(shores, { ...land, fill: false }).addTo(map));
  data.drawings.filter((drawing) => drawing.role !== "density").forEach(draw);
  routes.sort((a, b) => a.cluster - b.cluster);

  const about = document.getElementById("about");
  document.querySelector(".leaflet-control-layers").prepend(about);
  about.hidden = false;
  document.getElementById("whole").onclick = () => map.fitBounds(data.bounds, { paddingBottomRight: [300, 0] });
  document.getElementById("all").onclick = () => clusters.forEach((layer) => layer.addTo(map));
  document.getElementById("none").onclick = () => clusters.forEach((layer) => layer.remove());
  for (const id of ["all", "none"]) document.getElementById(id).hidden = !clusters.length;
  map.attributionControl.setPrefix("Wakeline, Leaflet").addAttribution(document.getElementById("credits").innerHTML);
  scale.addTo(map);

  let pending;
  map.on("overlayadd overlayremove", () => {
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(() => {
      drawn.forEach((shape) => shape.bringToFront()); // a layer switched on would else cover the rest
      placeMarks();
    });
  });
  map.on("moveend", placeMarks).on("moveend", drawScale).on("moveend", widenRivers).fire("moveend");
});
