from wakeline_app.cli.main import main

main()
