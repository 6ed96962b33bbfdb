"""All access to the rows at a tree's nodes: tabulate them, list them in order, partition them, recount them."""
