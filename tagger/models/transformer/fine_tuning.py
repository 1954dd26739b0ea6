"""The loop that fine-tunes an encoder, and that can stop and resume at any step."""

import hashlib
import time

import numpy as np
import torch

from tagger.corpus import Corpus
from tagger.data.arrays import Array
from tagger.data.tags import UNLABELLED
from tagger.models.external.encoder import Encoder
from tagger.models.external.hardware import DEVICE
from tagger.models.external.hugging_face import open_base, uses_bfloat16
from tagger.models.external.names import ExternalName
from tagger.models.transformer.checkpoint import Checkpoint
from tagger.models.transformer.examples import Batch, Examples
from tagger.models.transformer.optimiser import AdamW
from tagger.models.transformer.recipe import HEAD_RATE_FACTOR, LAYER_DECAY, Recipe
from tagger.runtime.errors import InputError, option
from tagger.runtime.long_jobs import deferring_interrupts, timed_progress
from tagger.runtime.notices import log

_BETWEEN_CHECKPOINTS = 600  # seconds
_POSITION = "position"


class FineTuning:
    """A step's randomness follows from the seed and its place, so a resumed run ends as a whole one does."""

    def __init__(
        self,
        base: ExternalName,
        corpus: Corpus,
        tag_weights: Array | None,
        held_out: Array,
        epochs: int | None,
        learning_rate: float | None,
        seed: int,
        pack_tokens: int,
    ) -> None:
        """`held_out` are the numbers of the sentences that are not to be learned from."""
        counts = 1 + np.bincount(corpus.tags.ids[corpus.tags.ids != UNLABELLED], minlength=len(corpus.tag_set))
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            pretrained = open_base(base, list(corpus.tag_set.names), counts / counts.sum())
        network = pretrained.network.to(DEVICE)
        getattr(network.base_model, "embeddings", network.get_input_embeddings()).requires_grad_(False)
        self._optimiser = AdamW(_rate_factors(network), network)
        self.encoder = Encoder(pretrained.tokenizer, network, uses_bfloat16(base))
        self.encoder.vectors, self.encoder.pack_tokens = base.as_vectors(), pack_tokens
        self._examples = Examples(self.encoder, corpus, tag_weights, held_out)
        width, depth = network.config.hidden_size, network.config.num_hidden_layers
        self._recipe = Recipe.of(len(self._examples.ids), width, depth, epochs, learning_rate)
        self._seed = seed
        self._position = 0, 0  # The next step has this epoch, and this number in it.
        settings = pretrained.fingerprint(), self.encoder.labels, self.encoder.bfloat16, self._recipe, seed, pack_tokens
        self._key = hashlib.sha256(repr(settings).encode() + self._examples.digest()).hexdigest()[:24]
        self.checkpoint = Checkpoint(self._key)

    def train(self) -> Encoder:
        """Train to the end, and leave the final weights in the checkpoint."""
        self._resume()
        self.encoder.network.train()
        try:
            with self._optimiser.updating(), torch.random.fork_rng(), torch.enable_grad():
                self._run_epochs()
        except (KeyboardInterrupt, SystemExit):
            if self._position > (0, 0) and self._write_checkpoint():
                log.info("Stopped. What is learned is kept, and the same command goes on from here.")
            raise
        self.checkpoint.write(self._optimiser.weights | {_POSITION: torch.tensor(self._position)})
        head = b"".join(each.cpu().numpy().tobytes() for each in list(self._optimiser.weights.values())[-2:])
        self.encoder.fingerprint = hashlib.sha256(self._key.encode() + head).hexdigest()
        del self._optimiser  # It holds three times the network's memory.
        self.encoder.network.eval()
        return self.encoder

    def _run_epochs(self) -> None:
        epochs, (first_epoch, steps_done) = self._recipe.epochs, self._position
        last_write = time.monotonic()
        with timed_progress("Fine-tuning", epochs - first_epoch) as advance:
            for epoch in range(first_epoch, epochs):
                random = np.random.default_rng([self._seed, epoch])
                batches = self._examples.epoch(epoch, self._recipe, random)
                seeds = random.integers(1 << 62, size=len(batches)).tolist()
                steps = range(steps_done if epoch == first_epoch else 0, len(batches))
                for step in steps:
                    with deferring_interrupts():
                        self._step(batches[step], (epoch + (step + 0.5) / len(batches)) / epochs, seeds[step])
                        self._position = (epoch, step + 1) if step + 1 < len(batches) else (epoch + 1, 0)
                    advance(1 / len(steps))
                    if time.monotonic() - last_write > _BETWEEN_CHECKPOINTS:
                        self._write_checkpoint()
                        last_write = time.monotonic()

    def _step(self, batch: Batch, done: float, seed: int) -> None:
        """Learn from one batch, when the share `done` of training is over.

        The loss at a subword is -log sum_tag(weight[tag] * P(tag)), which for one gold tag is the cross-entropy.
        """
        torch.manual_seed(seed)
        self._optimiser.rate = self._recipe.rate(done)
        log_probabilities = self.encoder.logits(batch.ids, batch.windows).log_softmax(-1)
        losses = -(log_probabilities + torch.as_tensor(batch.tag_weights, device=DEVICE).log()).logsumexp(-1)
        loss = (losses * torch.as_tensor(batch.loss_weights, device=DEVICE)).sum() / self._recipe.batch_subwords
        if not loss.isfinite():
            self.checkpoint.remove()
            raise InputError(f"training diverged; try a lower {option('learning_rate')}")
        loss.backward()

    def _resume(self) -> None:
        if saved := self.checkpoint.read():
            self._optimiser.restore(saved)
            epoch, step = saved[_POSITION].tolist()
            self._position = epoch, step
            log.info("Resuming, with %d of %d epochs done.", epoch, self._recipe.epochs)

    def _write_checkpoint(self) -> bool:
        position = {_POSITION: torch.tensor(self._position)}
        return self.checkpoint.write(self._optimiser.weights | self._optimiser.moments | position)


def _rate_factors(network: torch.nn.Module) -> dict[str, float]:
    """Return the multiple of the learning rate for each parameter that is not frozen. Lower layers learn less."""
    base, depth = network.base_model, network.config.num_hidden_layers
    factors = dict.fromkeys(network.parameters(), HEAD_RATE_FACTOR) | dict.fromkeys(base.parameters(), 1.0)
    for stack in base.modules():
        if isinstance(stack, torch.nn.ModuleList) and len(stack) == depth:
            for below_top, layer in enumerate(reversed(stack)):
                factors |= dict.fromkeys(layer.parameters(), LAYER_DECAY ** (below_top / depth))
    return {name: factors[each] for name, each in network.named_parameters() if each.requires_grad}
