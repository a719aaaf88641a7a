from clusterplane.cli.main import main

main()
