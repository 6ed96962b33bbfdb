# Grows partykit's ctree on FOLDER/rows.csv, and writes what it found beside it. The target is the last column.
# Columns whose names start with "c" hold the codes of categories, and "o" those of ordered levels.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
suppressPackageStartupMessages(library(partykit))
rows <- read.csv("rows.csv")
for (name in grep("^[co]", names(rows), value = TRUE)) {
  levels <- 0:max(0, rows[[name]], na.rm = TRUE)
  rows[[name]] <- factor(rows[[name]], levels = levels, ordered = startsWith(name, "o"))
}
formula <- reformulate(".", names(rows)[ncol(rows)])
control <- ctree_control(majority = TRUE, saveinfo = FALSE)
seconds <- system.time(fit <- ctree(formula, rows, control = control))
writeLines(as.character(sum(seconds[1:2])), "seconds.txt")
writeLines(as.character(fitted(fit)[["(fitted)"]]), "where.txt")
# A line for each node, in depth-first order: its column, and the number of its second child.
lines <- nodeapply(node_party(fit), nodeids(fit), function(node) {
  if (is.terminal(node)) return("leaf 0")
  paste(names(fit$data)[varid_split(split_node(node))], id_node(kids_node(node)[[2]]))
})
writeLines(unlist(lines), "nodes.txt")
