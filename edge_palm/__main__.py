from edge_palm.cli import main

main(prog_name="edge-palm")
