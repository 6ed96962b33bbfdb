"""The other libraries, each given data that is already encoded."""

import logging
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from tests.peers.weka import java_command


def scikit_learn(workload, estimator=None):
    estimator = estimator or DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    X, y = workload.encoded()
    return lambda: estimator.fit(X, y, sample_weight=workload.weights)


def yggdrasil(workload):
    import ydf

    ydf.verbose(0)
    logging.getLogger("absl").setLevel(logging.ERROR)
    X, y = workload.encoded()
    columns = {f"x{at}": column.copy() for at, column in enumerate(X.T)} | {"y": y.astype(int)}
    if workload.weights is not None:
        columns["weight"] = workload.weights
    learner = ydf.CartLearner(
        label="y", weights=None if workload.weights is None else "weight", max_depth=-1, min_examples=2,
        validation_ratio=0.0, num_threads=2,
    )  # fmt: skip
    label = ydf.Column("y", ydf.Semantic.CATEGORICAL, min_vocab_frequency=1)
    dataset = ydf.create_vertical_dataset(columns, columns=[label], include_all_columns=True)
    return lambda: learner.train(dataset)


def j48_seconds(workload):
    columns = [*(column for _, column in workload.X.items()), workload.y.astype("category")]
    with tempfile.TemporaryDirectory() as folder:
        path, cells = Path(folder, "table.arff"), {}
        with path.open("w") as file:
            print("@relation table", file=file)
            for at, column in enumerate(columns):
                kind, cells[at] = "numeric", column
                if column.dtype == "category":
                    cells[at] = column.cat.rename_categories(range(len(column.cat.categories)))
                    kind = f"{{{','.join(map(str, cells[at].cat.categories))}}}"
                print(f"@attribute x{at} {kind}", file=file)
            print("@data", file=file)
            pd.DataFrame(cells).to_csv(file, header=False, index=False, na_rep="?")
        timer = Path(__file__).with_name("TimeJ48.java")
        return float(
            subprocess.run([*java_command(folder), timer, path], check=True, capture_output=True).stdout
        )
