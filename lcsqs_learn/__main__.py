from lcsqs.cli.main import main

main()
