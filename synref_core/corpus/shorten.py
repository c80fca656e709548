"""Mu-law audio in Robinson's shorten format, as in LDC's telephone corpora.

FFmpeg decodes shorten only where it holds linear samples, and libsndfile not at all.
"""

import numpy as np

_QUIT, _BLOCK_SIZE, _SHIFT, _LPC, _ZERO, _VERBATIM = range(4, 10)  # 0 to 3 are differences
_MU_LAW, _MU_LAW_SIGNED_ZERO = 0, 8
_MAX_BLOCK, _MAX_ORDER = 65_535, 1024

_EXPONENT, _MANTISSA = np.divmod(np.arange(128), 16)
_LEVELS = ((8 * _MANTISSA + 132) << _EXPONENT) - 132  # G.711
_STEPS = ((_MANTISSA + 16) << _EXPONENT) - 16  # the scale on which shorten finds spare low bits


class _Bits:
    def __init__(self, data: bytes) -> None:
        self.bits = f"{int.from_bytes(data):0{8 * len(data)}b}"
        self.at = 0

    def rice(self, width: int) -> int:
        one = self.bits.index("1", self.at)
        high, self.at = one - self.at, one + 1 + width
        return (high - 1 << width) + int(self.bits[one : self.at], 2)

    def number(self) -> int:
        return self.rice(min(self.rice(2), 32))

    def signed(self, width: int, count: int) -> np.ndarray:
        folded = np.array([self.rice(min(width, 31) + 1) for _ in range(count)], np.int64)
        return (folded >> 1) ^ -(folded & 1)


def decode_mu_law(data: bytes, frames: int) -> np.ndarray:
    """Return int16 of shape `(frames, n_channels)`. A damaged stream raises `ValueError`."""
    bits = _Bits(data[5:])
    kind, n_channels, size, max_order, n_means, n_skipped = (bits.number() for _ in range(6))
    if (
        data[:5] not in (b"ajkg\1", b"ajkg\2")
        or kind not in (_MU_LAW, _MU_LAW_SIGNED_ZERO)
        or not 0 < n_channels <= _MAX_ORDER
        or max(max_order, n_means) > _MAX_ORDER
    ):
        raise ValueError("not mu-law shorten")
    rounds = data[4] - 1  # version 2 rounds where version 1 truncates
    for _ in range(n_skipped):
        bits.rice(7)
    history = np.zeros((n_channels, max(3, max_order)), np.int64)
    means = [[0] * n_means for _ in range(n_channels)]
    blocks: list[list[np.ndarray]] = [[] for _ in range(n_channels)]
    channel = shift = done = 0
    while done < frames:
        command = bits.rice(2)
        if command == _BLOCK_SIZE:
            size = bits.number()
        elif command == _SHIFT:
            shift = min(bits.rice(2), 12)
        elif command == _QUIT or command >= _VERBATIM or not 0 < size <= _MAX_BLOCK:
            raise ValueError("the stream ends early")
        else:
            mean = _mean(means[channel], rounds) >> shift * rounds
            block = _block(bits, command, size, history[channel], mean, rounds)
            history[channel] = np.append(history[channel], block)[size:]
            means[channel] = [*means[channel], _mean(block.tolist(), rounds) << shift * rounds][1:]
            blocks[channel].append(_expand(block, shift, kind))
            channel = (channel + 1) % n_channels
            done += size * (channel == 0)
    return np.stack([np.concatenate(own)[:frames] for own in blocks], axis=1)


def _mean(values: list[int], rounds: int) -> int:
    return int((sum(values) + len(values) // 2 * rounds) / max(len(values), 1))


def _block(
    bits: _Bits, command: int, size: int, history: np.ndarray, mean: int, rounds: int
) -> np.ndarray:
    """Read one channel's residuals, and add what the samples before them predict."""
    if command == _ZERO:
        return np.zeros(size, np.int64)
    width = bits.rice(3)
    if command == _LPC:
        weights = bits.signed(5, bits.rice(2))[::-1]
        order = len(weights)
        block = np.append(history[len(history) - order :] - mean, bits.signed(width, size))
        for n in range(size):
            block[n + order] += (32 * rounds + weights @ block[n : n + order]) >> 5
        return block[order:] + mean
    block = bits.signed(width, size)
    for order in reversed(range(command)):
        block = np.diff(history, order)[-1] + np.cumsum(block)
    return block if command else block + mean


def _expand(block: np.ndarray, shift: int, kind: int) -> np.ndarray:
    """A sample is a rank among those mu-law levels whose lowest `shift` bits are zero."""
    levels = np.append(_LEVELS[_STEPS % (1 << shift) == 0], 0).astype(np.int16)
    ranks = np.where(block < 0, -block - (kind == _MU_LAW_SIGNED_ZERO), block)
    if not 0 <= ranks.min() <= ranks.max() < len(levels):
        raise ValueError("a sample is out of range")
    return np.where(block < 0, -levels[ranks], levels[ranks])
