import sys

if not sys.flags.safe_path:
    del sys.path[0]  # the working directory, whose files could pass for libraries or plugins

from wakeline_app.cli.main import command

command()
