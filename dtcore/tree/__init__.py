"""The fitted tree: plain data that predicts and saves without the plugins that grew it."""
