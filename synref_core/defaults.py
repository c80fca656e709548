"""Names that the command line's help needs, kept where nothing heavy is imported."""

from typing import Literal, get_args

Warp = Literal["waveform", "frames"]
WARPS = get_args(Warp)
SYSTEM_NAMES = ("baseline", "whitening", "supervector", "acoustic", "enhanced", "neural")
Normalisation = Literal["speaker", "neutral"]
NORMALISATIONS = get_args(Normalisation)
SCHEMES = ("whitening", "zca", "scaling", "subtraction")
BLOCK_NAMES = ("baseline", "rate", *SCHEMES)

SYSTEM = "enhanced"
FULL_BLOCKS = ("whitening", "rate", "baseline")  # those of LB19's full system
CONTRAST_WARP = "frames"
VOICES = "portable"
LANGUAGE = "en"
ENCODER = "openai/whisper-small"
RECOGNISER = "openai/whisper-small"
FOLDS = 5
MAX_EXCLUDED = 0.2
