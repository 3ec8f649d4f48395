"""The kernels of the Cox screen. Arrays are patients × genes, and inner loops run over genes."""

import numpy as np

from analysis.stats.jit import kernel, vector_kernel


@kernel
def gather_lanes(genes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Genes × patients turned over, with the patients in `order`."""
    x = np.empty((order.size, genes.shape[0]))
    for i in range(order.size):
        patient = order[i]
        for g in range(genes.shape[0]):
            x[i, g] = genes[g, patient]
    return x


@vector_kernel
def describe_lanes(x: np.ndarray, event: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Centre `x` and scale it into ±1 in place, with 0 for missing values.

    Returns for each gene its patients, events, scale, reach (1, or 0 if constant) and support, and
    the deaths below the top, and above the bottom, of their risk sets.
    """
    patients, lanes = x.shape
    below_top, above_bottom = _deaths_inside(x, blocks)
    n, events, centre = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    low, high = np.full(lanes, np.inf), np.full(lanes, -np.inf)
    for i in range(patients):
        died = 1.0 if event[i] else 0.0
        for g in range(lanes):
            value = x[i, g]
            known = abs(value) < np.inf
            n[g] += 1.0 if known else 0.0
            events[g] += died if known else 0.0
            centre[g] += value if known else 0.0
        _widen(low, high, x, i)
    scale, reach = np.ones(lanes), np.zeros(lanes)
    for g in range(lanes):
        centre[g] /= max(n[g], 1.0)
        if high[g] - low[g] > 1e-13 * abs(centre[g]):
            scale[g], reach[g] = max(high[g] - centre[g], centre[g] - low[g]), 1.0
    factor, second, fourth = np.zeros(lanes), np.zeros(lanes), np.zeros(lanes)
    for g in range(lanes):
        factor[g] = reach[g] / scale[g]
    for i in range(patients):
        for g in range(lanes):
            value = (x[i, g] - centre[g]) * factor[g] if abs(x[i, g]) < np.inf else 0.0
            x[i, g] = value
            second[g] += value * value
            fourth[g] += (value * value) ** 2
    for g in range(lanes):
        second[g] *= second[g] / max(fourth[g], 1.0)
    return n, events, scale, reach, second, below_top, above_bottom


@vector_kernel
def _widen(low: np.ndarray, high: np.ndarray, x: np.ndarray, i: int) -> None:
    for g in range(x.shape[1]):
        value = x[i, g]
        known = abs(value) < np.inf
        low[g] = value if known & (value < low[g]) else low[g]
        high[g] = value if known & (value > high[g]) else high[g]


@vector_kernel
def _deaths_inside(x: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lanes = x.shape[1]
    below_top, above_bottom = np.zeros(lanes), np.zeros(lanes)
    low, high = np.zeros(lanes), np.zeros(lanes)
    for block in range(blocks.shape[0]):
        if blocks[block, 3]:
            low.fill(np.inf)
            high.fill(-np.inf)
        for i in range(blocks[block, 0], blocks[block, 2]):
            _widen(low, high, x, i)
        for i in range(blocks[block, 1], blocks[block, 2]):
            for g in range(lanes):
                known = abs(x[i, g]) < np.inf
                below_top[g] += 1.0 if known & (x[i, g] < high[g]) else 0.0
                above_bottom[g] += 1.0 if known & (x[i, g] > low[g]) else 0.0
    return below_top, above_bottom


@vector_kernel
def newton_step(
    blocks: np.ndarray,
    x: np.ndarray,
    z: np.ndarray,
    risk: np.ndarray,
    efron: bool,
    tolerance: float,
    chances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gene's Newton step (covariates `z` first, the gene last), the information on the gene
    given the covariates, and twice the gain expected. A risk of 0 marks a missing value.

    Fills `chances` (deaths × genes) with the factors of the partial likelihood.
    """
    terms, lanes = z.shape[1] + 1, x.shape[1]
    # Rows: Σ risk, then for each term a, Σ risk·a followed by Σ risk·a·b for b ≤ a.
    moments = np.zeros((1 + terms * (terms + 3) // 2, lanes))
    dying, tied = np.zeros_like(moments), np.zeros(lanes)
    score, information = np.zeros((terms, lanes)), np.zeros((terms, terms, lanes))
    means, hazard, death = np.zeros((terms, lanes)), np.zeros(lanes), 0
    for block in range(blocks.shape[0]):
        first, end = blocks[block, 1], blocks[block, 2]
        if blocks[block, 3]:
            moments.fill(0.0)
        in_shares = efron and end - first > 1
        _add_patients(moments, x, z, risk, blocks[block, 0], first if in_shares else end)
        if in_shares:
            dying.fill(0.0)
            tied.fill(0.0)
            _add_patients(dying, x, z, risk, first, end)
            for i in range(first, end):
                for g in range(lanes):
                    tied[g] += 1.0 if risk[i, g] > 0 else 0.0
            for g in range(lanes):
                tied[g] = 1.0 / tied[g]
        for i in range(first, end):
            for row in range(moments.shape[0] if in_shares else 0):
                for g in range(lanes):
                    moments[row, g] += dying[row, g] * tied[g] if risk[i, g] > 0 else 0.0
            for g in range(lanes):
                hazard[g] = 1.0 / moments[0, g] if risk[i, g] > 0 else 0.0
                chances[death, g] = risk[i, g] * hazard[g] if risk[i, g] > 0 else 1.0
            row, death = 1, death + 1
            for a in range(terms):
                for g in range(lanes):
                    means[a, g] = moments[row, g] * hazard[g]
                    score[a, g] -= means[a, g]
                for b in range(a + 1):
                    for g in range(lanes):
                        second = moments[row + 1 + b, g] * hazard[g]
                        information[a, b, g] += second - means[a, g] * means[b, g]
                row += a + 2
            for a in range(terms - 1):
                value = z[i, a]
                for g in range(lanes):
                    score[a, g] += value if risk[i, g] > 0 else 0.0
            for g in range(lanes):
                score[terms - 1, g] += x[i, g]
    return _solve(information, score, tolerance)


@vector_kernel
def _add_patients(
    moments: np.ndarray, x: np.ndarray, z: np.ndarray, risk: np.ndarray, begin: int, end: int
) -> None:
    covariates, lanes = z.shape[1], x.shape[1]
    gene_row, last = 1 + covariates * (covariates + 3) // 2, moments.shape[0] - 1
    for i in range(begin, end):
        for g in range(lanes):
            weighted = risk[i, g] * x[i, g]
            moments[0, g] += risk[i, g]
            moments[gene_row, g] += weighted
            moments[last, g] += weighted * x[i, g]
        row = 1
        for a in range(covariates):
            value = z[i, a]
            for g in range(lanes):
                moments[row, g] += value * risk[i, g]
                moments[gene_row + 1 + a, g] += value * risk[i, g] * x[i, g]
            for b in range(a + 1):
                product = value * z[i, b]
                for g in range(lanes):
                    moments[row + 1 + b, g] += product * risk[i, g]
            row += a + 2


@kernel
def _solve(
    information: np.ndarray, score: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gaussian elimination on the lower triangle; a term with no information stays where it is."""
    terms, lanes = score.shape
    step, left, gain = np.zeros((terms, lanes)), np.zeros(lanes), np.zeros(lanes)
    for g in range(lanes):
        for k in range(terms):
            pivot = information[k, k, g]
            if pivot > tolerance:
                for a in range(k + 1, terms):
                    factor = information[a, k, g] / pivot
                    score[a, g] -= factor * score[k, g]
                    for b in range(k + 1, a + 1):
                        information[a, b, g] -= factor * information[b, k, g]
        left[g] = information[terms - 1, terms - 1, g]
        for k in range(terms - 1, -1, -1):
            if information[k, k, g] > tolerance:
                rest = score[k, g]
                for a in range(k + 1, terms):
                    rest -= information[a, k, g] * step[a, g]
                step[k, g] = rest / information[k, k, g]
                gain[g] += score[k, g] ** 2 / information[k, k, g]
    return step, left, gain
