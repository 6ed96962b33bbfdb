"""Decision trees from pluggable parts: ID3, C4.5 and CART are recipes of one builder."""
