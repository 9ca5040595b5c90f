from loaderd.cli import main

main(prog_name="loaderd")
