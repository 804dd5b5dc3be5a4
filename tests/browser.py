"""Opening an exported map in headless Chromium, with no network."""

import json
import os
import re
import shutil
import subprocess

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

# Counts the pixels in a layer's colour, before and after its switches are clicked, and again.
_PROBE = """<script>addEventListener("load", () => setTimeout(() => {
  const map = window[JSON.parse(document.getElementById("data").textContent).map];
  const labels = [...document.querySelectorAll("label")];
  const chosen = labels.filter((label) => label.textContent.includes(SWITCH));
  const rgb = chosen[0].querySelector(".swatch").style.color.match(/\\d+/g);
  const renderer = map.getRenderer(L.polyline([]));
  const count = () => {
    renderer._update();
    const { width, height } = renderer._container;
    const p = renderer._ctx.getImageData(0, 0, width, height).data;
    let found = 0;
    for (let n = 0; n < p.length; n += 4)
      found += p[n + 3] > 0 && rgb.every((value, c) => Math.abs(p[n + c] - value) < 9);
    return found;
  };
  const click = () => (chosen.forEach((label) => label.querySelector("input").click()), count());
  const tips = [];
  const tipOf = (layer) => layer.openTooltip().getTooltip().getElement().textContent;
  map.eachLayer((layer) => tips.length < 200 && layer.getTooltip?.() && tips.push(tipOf(layer)));
  const legend = labels.map((label) => label.textContent.trim());
  const about = document.getElementById("about").innerText;
  const seen = { pixels: [count(), click(), click()], legend, tips, about };
  console.log("PROBE " + JSON.stringify(seen) + " END");
}, 200))</script>"""
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr --virtual-time-budget=3000"
)


def seen_in_browser(page, switch, folder):
    """What the page shows. Any message in its console, such as an error, fails the test."""
    copy = folder / "probed.html"
    probe = _PROBE.replace("SWITCH", json.dumps(switch))
    copy.write_text(page.read_text("utf-8") + probe, "utf-8")
    flags = [*_FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    log = subprocess.run(
        [*command, copy.as_uri()], capture_output=True, text=True, timeout=240, check=True
    ).stderr
    console = [line for line in log.splitlines() if ":CONSOLE" in line]
    assert [line for line in console if not re.search("PROBE |willReadFrequently", line)] == []
    return json.loads(re.search("PROBE (.*) END", log)[1])
