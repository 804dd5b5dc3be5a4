"""A project: its imports, places and runs, in one file. `docs/projects.md` is the guide."""

from typing import TYPE_CHECKING

from wakeline.lazy import import_on_demand

if TYPE_CHECKING:
    from wakeline.errors import NothingNewError
    from wakeline.project.file import SUFFIX, is_project, open_project, save_project
    from wakeline.project.imports import add_files, new_files, remove_import, take_new_files
    from wakeline.project.model import Project, Run
    from wakeline.project.notes import Note
    from wakeline.project.runs import add_run, outdated_runs, update_runs

import_on_demand(globals())
