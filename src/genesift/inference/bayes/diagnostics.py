"""ArviZ's diagnostics (Vehtari et al. 2021) for many quantities at once, on (quantity, chain, draw) arrays.

ArviZ's loop over thousands of genes takes longer than the sampling.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtri


def quantile(ordered: np.ndarray, probability: float) -> np.ndarray:
    """Of each sorted row."""
    below, part = divmod(probability * (ordered.shape[1] - 1), 1)
    low, high = ordered[:, int(below)], ordered[:, min(int(below) + 1, ordered.shape[1] - 1)]
    return np.where(low == high, low, (1 - part) * low + part * high)


def ess_and_r_hat(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bulk ESS and rank-normalised R-hat."""
    split = _halves(values)
    # Ties share their average rank, so ranks come in halves.
    scores = ndtri((np.arange(2 * split[0].size - 1) / 2 + 0.625) / (split[0].size + 0.25)).astype(np.float32)
    bulk, median = _normal_scores(split, scores)
    centred: np.ndarray = split - median[:, None, None]
    folded, _ = _normal_scores(np.abs(centred), scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _ess(bulk), np.fmax(_r_hat(bulk), _r_hat(folded))


def errors_of_means(values: np.ndarray) -> np.ndarray:
    """Monte Carlo errors; 0 for a constant."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.nan_to_num(values.std(axis=(1, 2), ddof=1) / np.sqrt(_ess(_halves(values))))


def _halves(values: np.ndarray) -> np.ndarray:
    half = values.shape[2] // 2
    return np.concatenate([values[..., :half], values[..., -half:]], axis=1)


def _normal_scores(split: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each draw replaced by the normal score of its rank, and the median."""
    flat = split.reshape(len(split), -1)
    order = (_argsort(flat) + flat.shape[1] * np.arange(len(flat))[:, None]).ravel()
    ordered = flat.ravel()[order]
    starts_tie = np.r_[True, ordered[1:] != ordered[:-1]]
    starts_tie[:: flat.shape[1]] = True
    starts = np.flatnonzero(starts_tie)
    lengths = np.diff(starts, append=len(ordered))
    ranked = np.empty(len(ordered), np.float32)
    ranked[order] = np.repeat(scores[2 * (starts % flat.shape[1]) + lengths - 1], lengths)
    return ranked.reshape(split.shape), quantile(ordered.reshape(flat.shape), 0.5)


def _argsort(rows: np.ndarray) -> np.ndarray:
    """Sorts each value with its position as one integer, as NumPy's argsort is slow with many ties."""
    if rows.dtype != np.float32:
        return np.argsort(rows, axis=1)
    bits = rows.view(np.int32)
    keys = (bits ^ (bits >> 31) & 0x7FFFFFFF).astype(np.int64) << 32 | np.arange(rows.shape[1])
    keys.sort(axis=1)
    return keys & 0xFFFFFFFF


def _variances(split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance within chains, and the estimate that adds the variance between them."""
    length = split.shape[2]
    means = split.mean(axis=2)
    within = np.maximum(np.einsum("qcd,qcd->qc", split, split) / length - means**2, 0).mean(axis=1)
    return within * length / (length - 1), within + means.var(axis=1, ddof=1)


def _r_hat(split: np.ndarray) -> np.ndarray:
    within, total = _variances(split)
    return np.sqrt(total / within)


def _ess(split: np.ndarray) -> np.ndarray:
    """Geyer's initial monotone sequence estimate."""
    _, n_chains, length = split.shape
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(split - split.mean(axis=2, keepdims=True), size)
    covariance = fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), size)[:, :length] / length
    within, total = _variances(split)
    correlation = 1 - (within[:, None] - covariance) / total[:, None]
    correlation[:, 0] = 1
    n_pairs = (length - 1) // 2
    pairs = correlation[:, : 2 * n_pairs].reshape(-1, n_pairs, 2).sum(axis=2)
    counted = np.logical_and.accumulate(pairs > 0, axis=1)
    counted[:, -1] = False
    rows, end = np.arange(len(split)), counted.sum(axis=1)
    last = correlation[rows, 2 * end]
    time = 2 * np.sum(np.minimum.accumulate(pairs, axis=1) * counted, axis=1) - 1
    time += np.where((last > 0) | (pairs[rows, end] >= 0), last, 0)
    return n_chains * length / np.maximum(time, 1 / np.log10(n_chains * length))
