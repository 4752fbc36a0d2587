"""A random forest, grown by scikit-learn and kept as arrays of nodes."""

from collections.abc import Mapping

import numpy as np

from featfw import Array, Classifier, TrainingSet, learned, param


class RandomForest(Classifier):
    """Score each class by the logarithm of its share of the leaves that a row reaches."""

    trees: int = param(100, "The number of trees.", minimum=1, maximum=10_000)
    depth: int | None = param(None, "The most levels; auto grows each tree fully.", minimum=1)
    roots: Array = learned("trees")
    features: Array = learned("n_nodes")
    thresholds: Array = learned("n_nodes")
    children: Array = learned("n_nodes", 2)
    """Each node's two successors, which come after it. A leaf has −1 − its row in `shares`."""
    shares: Array = learned("n_leaves", "n_classes")

    source = "Breiman 2001"
    uses_weights = True
    libraries = ("sklearn.ensemble",)

    def fit(self, data: TrainingSet) -> None:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees, max_depth=self.depth, random_state=data.seed, n_jobs=data.jobs
        )
        forest.fit(data.block.values, data.labels, data.weights())
        trees = [estimator.tree_ for estimator in forest.estimators_]
        counts = [tree.node_count for tree in trees]
        self.roots = np.cumsum([0, *counts[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        is_leaf = children[:, 0] < 0
        # Most leaves hold one class, so few of their rows differ.
        values = np.vstack([tree.value[tree.children_left < 0, 0] for tree in trees])
        self.shares, rows = np.unique(values.astype(np.float32), axis=0, return_inverse=True)
        children += np.repeat(self.roots, counts)[:, None]
        children[is_leaf] = -1 - rows[:, None]
        self.children = children.astype(np.int32)
        self.features = np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self.thresholds = np.concatenate([tree.threshold for tree in trees])

    def scores(self, features: Array) -> Array:
        features, nodes = features.astype(np.float32), np.tile(self.roots, len(features))
        going = np.arange(len(nodes))
        while len(going):
            here = nodes[going]
            goes_right = features[going // self.trees, self.features[here]] > self.thresholds[here]
            nodes[going] = self.children[here, goes_right.astype(int)]
            going = going[nodes[going] >= 0]
        leaves = (-1 - nodes).reshape(len(features), self.trees)
        shares = sum(self.shares[each].astype(float) for each in leaves.T) / self.trees
        # A rare class gets small shares. In logarithms, the model's offsets make up for that.
        return np.asarray(np.log(shares + 1 / self.trees))

    def set_state(self, state: Mapping[str, Array]) -> None:
        super().set_state(state)
        if ((self.children >= 0) & (self.children <= np.arange(len(self.children))[:, None])).any():
            raise ValueError("a tree of the forest leads back to itself")
