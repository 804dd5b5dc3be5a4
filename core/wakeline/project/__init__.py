"""A project: the fixes, the runs with their names and notes, and the view, in one file."""

from wakeline.project.annotation import Note
from wakeline.project.file import SUFFIX, is_project, open_project, save_project
from wakeline.project.model import Project, Run

__all__ = ["SUFFIX", "Note", "Project", "Run", "is_project", "open_project", "save_project"]
