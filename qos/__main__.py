from qos.cli import main

main()
