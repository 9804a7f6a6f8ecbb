"""The running total's rules in plain Python, and seeded streams that exercise them.

    envelopes, model = stream(seed=1, count=500)
    # model.outputs (payloads), model.rejects (reasons) and model.checkpoints() are what weir must give.

The model leaves out `sampledAt` and the limits on size; the streams never use them.
"""
import random
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from decimal import Context, Decimal

from harness import READINGS, RESETS, envelope, from_json, reading, reset, to_json

EXACT = Context(prec=60)
FINEST = Decimal("1e-18")
RESERVED = {"smoothedValue", "total", "stateVersion", "lastSequence", "lastSampledAt", "reason", "state",
            "threshold", "emittedAtMs", "receivedAtMs", "observationAgeMs", "isFreshMeasurement",
            "lastSeenAtMs", "elapsedMs"}
RETRIES = {"duplicate", "duplicateReset"}


def is_identifier(value):
    return (isinstance(value, str) and 1 <= len(value.encode()) <= 128
            and all(unicodedata.category(char) != "Cc" for char in value))


def is_unsigned(value):
    return type(value) is int and 0 <= value < 2**64


def is_well_formed(topic, payload):
    if not isinstance(payload, dict) or RESERVED & payload.keys():
        return False
    if not is_identifier(payload.get("assetId")) or not is_unsigned(payload.get("sequence")):
        return False
    if (topic, payload.get("kind")) == (READINGS, "reading"):
        return (is_identifier(payload.get("messageId")) and is_unsigned(payload.get("epoch"))
                and type(payload.get("value")) in (int, Decimal))
    return ((topic, payload.get("kind")) == (RESETS, "reset") and is_identifier(payload.get("resetId"))
            and is_unsigned(payload.get("expectedStateVersion")) and "epoch" not in payload)


def same(a, b):
    """Equal as JSON, where the integer 1 differs from 1.0."""
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b


def remember(memory, key, payload, limit):
    memory[key] = payload
    if len(memory) > limit:
        del memory[next(iter(memory))]


@dataclass
class Asset:
    total: Decimal = Decimal(0)
    version: int = 0
    epoch: int = 0
    sequence: int = -1  # none yet
    readings: dict = field(default_factory=dict)
    resets: dict = field(default_factory=dict)


class Model:
    """Takes the runningTotal step's own options."""

    def __init__(self, initialStates=None, newAssets=None, maxHistoryPerAsset=256, maxUpdatesPerAsset=512):
        self.assets = {state["assetId"]: Asset(Decimal(state["total"]), state["stateVersion"], state["epoch"],
                                               state["lastSequence"]) for state in initialStates or []}
        self.starts_assets = newAssets == "start" if newAssets else initialStates is None
        self.readings_max = maxHistoryPerAsset
        self.resets_max = maxUpdatesPerAsset
        self.outputs = []
        self.rejects = []
        self.outcomes = Counter()

    def apply(self, message):
        """Takes an envelope; returns "accepted" or why not. Outputs have emittedAtMs if it has a time."""
        payload = from_json(to_json(message["payload"]))
        if not is_well_formed(message["topic"], payload):
            outcome = "invalid"
        else:
            outcome = self._read(payload) if payload["kind"] == "reading" else self._reset(payload)
        if outcome == "accepted":
            self._emit(payload, message.get("receivedAtMs"))
        elif outcome not in RETRIES:
            self.rejects.append(outcome)
        self.outcomes[outcome] += 1
        return outcome

    def _read(self, payload):
        asset = self.assets.get(payload["assetId"])
        if asset is None and not self.starts_assets:
            return "uninitializedAsset"
        asset = asset or Asset(epoch=payload["epoch"])
        if payload["messageId"] in asset.readings:
            return "duplicate" if same(asset.readings[payload["messageId"]], payload) else "conflict"
        if payload["sequence"] <= asset.sequence:
            return "staleReading"
        if payload["epoch"] != asset.epoch:
            return "epochConflict"
        self.assets[payload["assetId"]] = asset
        asset.total = EXACT.add(asset.total, EXACT.quantize(Decimal(payload["value"]), FINEST))
        remember(asset.readings, payload["messageId"], payload, self.readings_max)
        return "accepted"

    def _reset(self, payload):
        asset = self.assets.get(payload["assetId"])
        if asset is None:
            return "uninitializedAsset"
        if payload["resetId"] in asset.resets:
            return "duplicateReset" if same(asset.resets[payload["resetId"]], payload) else "conflictReset"
        if payload["expectedStateVersion"] != asset.version:
            return "versionConflict"
        if payload["sequence"] <= asset.sequence:
            return "staleReading"
        asset.total = Decimal(0)
        asset.epoch += 1
        remember(asset.resets, payload["resetId"], payload, self.resets_max)
        return "accepted"

    def _emit(self, payload, now_ms):
        asset = self.assets[payload["assetId"]]
        asset.version += 1
        asset.sequence = payload["sequence"]
        self.outputs.append({**payload, "kind": "total" if payload["kind"] == "reading" else "totalReset",
                             "total": asset.total, "epoch": asset.epoch, "stateVersion": asset.version,
                             "lastSequence": asset.sequence,
                             **({} if now_ms is None else {"emittedAtMs": now_ms})})

    def totals(self):
        return {name: asset.total for name, asset in self.assets.items()}

    def checkpoints(self):
        """Compare with `checkpoints_of(weir.inspect("checkpoints"))`."""
        return {name: (asset.total, asset.epoch, asset.version, asset.sequence)
                for name, asset in self.assets.items()}


def checkpoints_of(rows):
    return {row["assetId"]: (row["total"], row["epoch"], row["stateVersion"], row["lastSequence"])
            for row in rows}


def _spoil(rng, message):
    """The same message with one thing wrong in its shape."""
    topic, payload = message["topic"], message["payload"]
    missing = rng.choice(sorted(payload))
    return rng.choice([
        envelope(RESETS if topic == READINGS else READINGS, payload),
        envelope(topic, [payload]),
        envelope(topic, {key: value for key, value in payload.items() if key != missing}),
        envelope(topic, {**payload, "assetId": rng.choice(["", "a\tb", "x" * 129, 7])}),
        envelope(topic, {**payload, "sequence": rng.choice([-1, "1", Decimal("1.0"), 2**64, None])}),
        envelope(topic, {**payload, rng.choice(sorted(RESERVED)): 1}),
    ])


def _next_message(rng, name, asset, sent, serial):
    sequence = max(asset.sequence, 0) + 1
    value = Decimal(rng.randrange(-10**4, 10**6)).scaleb(-rng.choice([0, 1, 3, 3, 9, 20]))
    good_reading = reading(name, sequence, value, asset.epoch, messageId=f"m{serial}")
    good_reset = reset(name, sequence, asset.version, resetId=f"z{serial}")
    earlier = rng.choice(sent[-30:] if rng.random() < 0.8 else sent) if sent else good_reading

    def changed(message, **fields):
        return envelope(message["topic"], {**message["payload"], **fields})

    weighted = [
        (50, good_reading),
        (5, changed(good_reading, units="kWh", site={"line": [1, "Süd"]})),
        (4, changed(good_reading, sequence=sequence + rng.randrange(1, 9))),
        (4, changed(good_reading, sequence=rng.randrange(sequence))),
        (3, changed(good_reading, epoch=asset.epoch + 1)),
        (7, good_reset),
        (2, changed(good_reset, expectedStateVersion=asset.version + 1)),
        (1, changed(good_reset, sequence=sequence - 1)),
        (8, changed(earlier)),
        (4, envelope(earlier["topic"], dict(reversed(earlier["payload"].items())))),
        (7, changed(earlier, note=serial)),
        (1, changed(good_reset, assetId="stranger")),
        (4, _spoil(rng, rng.choice([good_reading, good_reset]))),
    ]
    return rng.choices([message for _, message in weighted], [weight for weight, _ in weighted])[0]


def stream(seed, count, assets=5, start_ms=1_700_000_000_000, **options):
    """`count` envelopes, and the model after them: readings and resets, with retries, conflicts, gaps, stale
    ones, wrong epochs and bad shapes. A `start_ms` of None leaves out times; `options` go to the model."""
    rng = random.Random(seed)
    model = Model(**options)
    envelopes, accepted = [], []
    now_ms = start_ms
    for serial in range(count):
        name = f"asset-{rng.randrange(assets)}"
        message = _next_message(rng, name, model.assets.get(name, Asset()), accepted, serial)
        if now_ms is not None:
            now_ms += rng.randrange(1000)
            message["receivedAtMs"] = now_ms
        if model.apply(message) == "accepted":
            accepted.append(message)
        envelopes.append(message)
    return envelopes, model
