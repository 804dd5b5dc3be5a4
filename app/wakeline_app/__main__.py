from wakeline_app.cli.main import command

command()
