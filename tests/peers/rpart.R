# Grows an unpruned rpart tree on FOLDER/rows.csv, and writes what it found beside it.
# Columns whose names start with "c" hold the codes of categories. The target is the last column.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
rows <- read.csv("rows.csv")
for (name in grep("^c", names(rows), value = TRUE)) {
  rows[[name]] <- factor(rows[[name]], levels = 0:max(0, rows[[name]], na.rm = TRUE))
}
fit <- rpart::rpart(
  reformulate(".", names(rows)[ncol(rows)]), rows, na.action = na.pass,
  cp = -1, xval = 0, maxcompete = 0, minsplit = as.integer(arguments[2]), minbucket = as.integer(arguments[3])
)
ids <- as.integer(rownames(fit$frame))
inner <- fit$frame$var != "<leaf>"
tests <- data.frame(node = rep(ids[inner], 1 + fit$frame$nsurrogate[inner]), column = rownames(fit$splits))
tests$ncat <- fit$splits[, "ncat"]
tests$cut <- sprintf("%.17g", fit$splits[, "index"])
tests$sides <- mapply(
  function(ncat, index) if (ncat > 1) paste(c("L", "-", "R")[fit$csplit[index, 1:ncat]], collapse = "") else "",
  fit$splits[, "ncat"], fit$splits[, "index"]
)
write.csv(tests, "tests.csv", row.names = FALSE)
writeLines(as.character(ids[fit$where]), "where.txt")
