# Runs C5.0's rules on FOLDER/rows.csv, and writes what it found beside it.
# Columns whose names start with "c" hold the codes of categories. The last two are the target and the fold.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
rows <- read.csv("rows.csv", colClasses = "numeric")
for (name in grep("^c", names(rows), value = TRUE)) {
  rows[[name]] <- factor(rows[[name]], levels = 0:max(1, rows[[name]], na.rm = TRUE))
}
X <- rows[, seq_len(ncol(rows) - 2), drop = FALSE]
y <- rows[[ncol(rows) - 1]]
if (arguments[2] == "time") {
  # No test can leave half of the rows and one more on each side, so the second run only reads them.
  seconds <- function(...) min(sapply(1:3, function(run) sum(system.time(C50::C5.0(X, y, ...))[1:2])))
  reading <- seconds(control = C50::C5.0Control(minCases = nrow(X) %/% 2 + 1))
  writeLines(format(seconds(rules = TRUE) - reading), "seconds.txt")
} else {
  predicted <- integer(nrow(X))
  sizes <- c()
  for (fold in sort(unique(rows$fold))) {
    held <- rows$fold == fold
    fit <- C50::C5.0(X[!held, , drop = FALSE], y[!held], rules = TRUE)
    predicted[held] <- as.integer(predict(fit, X[held, , drop = FALSE])) - 1
    sizes <- c(sizes, fit$size)
  }
  writeLines(as.character(predicted), "predicted.txt")
  writeLines(as.character(sizes), "sizes.txt")
}
