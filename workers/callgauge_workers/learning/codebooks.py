"""The two ways a bag sums up frames. Each gives counts that add up over any cut of the frames."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture


@dataclass(frozen=True)
class Histogram:
    """The share of frames nearest to each word."""

    size: int
    words: np.ndarray

    @classmethod
    def fit(cls, frames: np.ndarray, size: int, seed: int) -> "Histogram":
        if len(frames) <= size:
            return cls(size, frames)
        clusters = KMeans(size, init="k-means++", n_init=1, max_iter=30, random_state=seed)
        return cls(size, clusters.fit(frames.astype(np.float32)).cluster_centers_.astype(float))

    def count(self, frames: np.ndarray) -> np.ndarray:
        closeness = frames @ self.words.T
        closeness -= (self.words**2).sum(axis=1) / 2
        return np.bincount(closeness.argmax(axis=1), minlength=self.size)

    def normalise(self, counts: np.ndarray, frames: float) -> np.ndarray:
        return counts / frames


@dataclass(frozen=True)
class FisherVector:
    """How the frames would move the means and variances of a Gaussian mixture, signed-root normalised."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, frames: np.ndarray, size: int, seed: int) -> "FisherVector":
        mixture = GaussianMixture(
            size,
            covariance_type="diag",
            reg_covar=1e-2 / frames.shape[1],
            max_iter=20,
            init_params="k-means++",
            random_state=seed,
        )
        # Repeating too few frames keeps the vector's width a matter of the settings.
        mixture.fit(np.resize(frames, (max(len(frames), size, 2), frames.shape[1])))
        return cls(mixture.weights_, mixture.means_, mixture.covariances_)

    def count(self, frames: np.ndarray) -> np.ndarray:
        squares, precisions = frames**2, 1 / self.variances
        offsets = np.log(self.weights) - (self.means**2 * precisions + np.log(self.variances)).sum(axis=1) / 2
        shares = softmax(frames @ (self.means * precisions).T - squares @ precisions.T / 2 + offsets, axis=1)
        mass, first, second = shares.sum(axis=0)[:, None], shares.T @ frames, shares.T @ squares
        by_mean = (first - mass * self.means) * np.sqrt(precisions)
        by_variance = (second - 2 * self.means * first + mass * self.means**2) * precisions - mass
        return (np.hstack([by_mean, by_variance / np.sqrt(2)]) / np.sqrt(self.weights)[:, None]).ravel()

    def normalise(self, counts: np.ndarray, frames: float) -> np.ndarray:
        rooted = np.sign(counts) * np.sqrt(np.abs(counts))
        return rooted / (np.linalg.norm(rooted) or 1.0)
