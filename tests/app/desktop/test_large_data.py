"""Data that stays on disk, and the scheduler in the settings."""

import wakeline
from wakeline_app.desktop.preferences import Preferences


def test_the_settings_send_reading_and_runs_to_the_workers(start, harbour_file, tmp_path, routes):
    user = start()
    user.application.show_preferences()
    dialog = user.dialog(Preferences)
    dialog.scheduler.setText("0")
    assert not dialog.ok.isEnabled()
    dialog.scheduler.setText("local")
    dialog.scratch.setText(str(tmp_path / "scratch"))
    user.click(dialog.ok)
    user.open(harbour_file)
    assert user.fleet.whole is None
    assert any((tmp_path / "scratch").rglob("*.parquet"))
    user.run()
    assert user.result.trips.equals(routes.trips)
    user.click(user.map.viewport(), user.at(1500, -2000))
    assert user.selected_row()["trip"] == 1001
    user.save(tmp_path / "a.wakeline")
    assert wakeline.read(tmp_path / "a.wakeline").load().fixes.equals(routes.fleet.load().fixes)
    assert start().application.state.scale["scheduler"] == "local"
