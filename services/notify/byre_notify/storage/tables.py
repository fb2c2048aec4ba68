"""The schema. Times are seconds since the Unix epoch. A change here needs a migration."""

from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, ColumnElement, Double, Index, Integer, Text, text
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

#: SQLite only counts up a primary key whose type is spelled INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")
_NEVER_REUSE_KEYS = {"sqlite_autoincrement": True}


def _sparse(name: str, *columns: str) -> Index:
    """An index of the few rows where the first column is set."""
    where = text(f"{columns[0]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        int: BigInteger,
        list[str]: JSON,
        list[float]: JSON,
        dict[str, Any]: JSON,
    }


class EventRow(Base):
    __tablename__ = "events"
    __table_args__ = (
        Index("events_id", "id", "barn", unique=True),
        # One for each filter of the API, so that a rare value is found as fast as a common one.
        Index("events_time", "start_s"),
        Index("events_action", "action", "start_s"),
        Index("events_barn", "barn", "start_s"),
        Index("events_barn_action", "barn", "action", "start_s"),
        Index("events_camera", "barn", "camera", "start_s"),
        Index("events_camera_action", "barn", "camera", "action", "start_s"),
        Index("events_pen", "barn", "pen", "start_s"),
        Index("events_pen_action", "barn", "pen", "action", "start_s"),
        _sparse("events_verdict", "verdict", "action", "start_s"),
        _sparse("events_heat", "heat_id"),
        _sparse("events_cow", "cow_id"),
        _NEVER_REUSE_KEYS,
    )

    seq: Mapped[int] = mapped_column(_Serial, primary_key=True)
    id: Mapped[str]
    barn: Mapped[str]
    camera: Mapped[str]
    pen: Mapped[str]
    action: Mapped[str]
    confidence: Mapped[float]
    start_s: Mapped[float]
    end_s: Mapped[float]
    box_xyxy: Mapped[list[float]]
    source_size: Mapped[list[float]]
    model: Mapped[str]
    #: As the model judged it, whatever the verdict.
    near_miss: Mapped[bool] = mapped_column(default=False)
    known_false_alarm: Mapped[bool] = mapped_column(default=False)
    stood: Mapped[bool | None]
    second_look: Mapped[bool] = mapped_column(default=False)
    features: Mapped[list[float]] = mapped_column(default=list, deferred=True)
    features_version: Mapped[int] = mapped_column(default=1)
    embedding: Mapped[bytes | None] = mapped_column(deferred=True)
    embedding_version: Mapped[int] = mapped_column(default=0)
    #: unreviewed, right or wrong; NULL unless the action is mounting.
    verdict: Mapped[str | None]
    actual_action: Mapped[str | None]
    heat_id: Mapped[str | None]
    #: The farmer has seen this mount in its heat, so regrouping leaves it there.
    pinned: Mapped[bool] = mapped_column(default=False)
    #: Set where the farmer has named the cow under this very mount. It is the heat's cow.
    cow_id: Mapped[str | None]
    #: Where several cameras saw the mount, the event that stands for it.
    same_as: Mapped[str | None]
    #: When it was imported from a recording. NULL for what was seen live.
    imported_s: Mapped[float | None]

    @property
    def is_mount(self) -> bool:
        return self.verdict == "right" or (self.verdict == "unreviewed" and not self.near_miss)


class ClipRow(Base):
    """Apart from its event, since either may arrive first."""

    __tablename__ = "clips"
    __table_args__ = (Index("clips_age", "state", "stored_s"),)

    event_id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str] = mapped_column(primary_key=True)
    camera: Mapped[str]
    #: ready, failed or deleted.
    state: Mapped[str]
    start_s: Mapped[float]
    duration_s: Mapped[float]
    stored_s: Mapped[float]
    #: Retention measures it.
    size_bytes: Mapped[int | None]
    error: Mapped[str | None]
    #: Around the cow underneath, in shares of the snapshot's size, if she was told from the rider.
    cow_box: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    #: Hers, as `Coat.to_bytes` gives it. It is deleted with the clip.
    coat: Mapped[bytes | None] = mapped_column(deferred=True)


class CowRow(Base):
    """Never deleted. One that is not `listed` is shown only while she has a heat."""

    __tablename__ = "cows"
    __table_args__ = (Index("cows_key", "key", "barn", unique=True), Index("cows_barn", "barn"))

    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    #: What all spellings of her number have in common.
    key: Mapped[str]
    number: Mapped[str]
    name: Mapped[str | None]
    pen: Mapped[str | None]
    do_not_breed: Mapped[bool] = mapped_column(default=False)
    gone: Mapped[bool] = mapped_column(default=False)
    #: She was imported, or her own record was written to.
    listed: Mapped[bool] = mapped_column(default=False)
    version: Mapped[int] = mapped_column(default=1)
    # The rest sums up her heats and records since she last calved.
    calved_s: Mapped[float | None]
    heat_s: Mapped[float | None]
    #: The heat from which her return is counted.
    heat_id: Mapped[str | None]
    inseminated_s: Mapped[float | None]
    #: An insemination that no heat or check has followed.
    served_s: Mapped[float | None]
    checked_s: Mapped[float | None]
    pregnant: Mapped[bool] = mapped_column(default=False)


class RecordRow(Base):
    """A calving, a pregnancy check, or the status that a herd list gave a cow."""

    __tablename__ = "records"
    __table_args__ = (Index("records_cow", "cow_id"), Index("records_time", "kind", "at_s"))

    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    cow_id: Mapped[str]
    #: calving, pregnancy_check or listing.
    kind: Mapped[str]
    at_s: Mapped[float]
    #: pregnant or not_pregnant; for a listing also inseminated.
    result: Mapped[str | None]
    note: Mapped[str | None]
    updated_s: Mapped[float]


class HeatRow(Base):
    __tablename__ = "heats"
    __table_args__ = (
        Index("heats_time", "first_s"),
        Index("heats_barn", "barn", "first_s"),
        Index("heats_pen", "barn", "pen", "last_s"),
        Index("heats_state", "state", "first_s"),
        _sparse("heats_cow", "cow_id", "first_s"),
        _sparse("heats_open", "closes_s"),
        _sparse("heats_remind", "remind_s"),
        _sparse("heats_warn", "warn_s"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    pen: Mapped[str]
    #: suspected, in_heat, inseminated or rejected.
    state: Mapped[str]
    first_s: Mapped[float]
    last_s: Mapped[float]
    #: The first standing mount, or failing that the first mount.
    onset_s: Mapped[float]
    mounts: Mapped[int]
    standing_mounts: Mapped[int]
    #: NULL once it has closed.
    closes_s: Mapped[float | None]
    #: Whether the pen went unwatched before the first mount.
    uncertain: Mapped[bool]
    #: in_heat or rejected.
    decision: Mapped[str | None]
    cow_id: Mapped[str | None]
    #: The one mount on whose number the heat's rests. Correcting that corrects the heat.
    named_by: Mapped[str | None]
    note: Mapped[str | None]
    inseminated_s: Mapped[float | None]
    #: The mount on which the insemination was entered, and with which it moves.
    bred_by: Mapped[str | None]
    #: When the farmer saw it, for a heat that was entered by hand and needs no mount.
    seen_s: Mapped[float | None]
    #: The heats that were merged into this one, as they were, so that a split can part them.
    parts: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    #: Counts the farmer's changes.
    version: Mapped[int] = mapped_column(default=1)
    #: When programs are told that she is due back.
    remind_s: Mapped[float | None]
    reminded: Mapped[bool]
    #: When people's reminders of the window's end are planned.
    warn_s: Mapped[float | None]
    warned: Mapped[bool] = mapped_column(default=False)
    #: All of its mounts were imported. No live mount joins it by itself.
    imported: Mapped[bool] = mapped_column(default=False)
    created_s: Mapped[float]
    updated_s: Mapped[float]

    @hybrid_property
    def is_silent(self) -> bool:
        """Nobody is told of an imported heat, unless it holds a heat or an insemination that the
        farmer entered. Those must bring the reminders that they would have with no import."""
        return self.imported and self.inseminated_s is None and self.seen_s is None

    @is_silent.inplace.expression
    @classmethod
    def _is_silent(cls) -> ColumnElement[bool]:
        return cls.imported & cls.inseminated_s.is_(None) & cls.seen_s.is_(None)


class ChangeRow(Base):
    """What one of the farmer's changes did, so that it can be undone."""

    __tablename__ = "changes"
    __table_args__ = (Index("changes_age", "t_s"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    t_s: Mapped[float]
    #: For each row its `table` and `id`, and its fields `before` and `after`.
    rows: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    undone: Mapped[bool] = mapped_column(default=False)


class WithdrawnRow(Base):
    """A heat, insemination or pregnancy check that herd software may hold, and should delete."""

    __tablename__ = "withdrawn"

    kind: Mapped[str] = mapped_column(primary_key=True)
    #: Its heat's or record's.
    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    pen: Mapped[str | None]
    cow_id: Mapped[str]
    at_s: Mapped[float]
    withdrawn_s: Mapped[float]


class HintRow(Base):
    """Near misses in one pen that are together worth a look."""

    __tablename__ = "hints"
    __table_args__ = (
        Index("hints_time", "last_s"),
        Index("hints_pen", "barn", "pen", "last_s"),
        _sparse("hints_tell", "tell_s"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    pen: Mapped[str]
    event_ids: Mapped[list[str]]
    #: The start of the near miss that made it.
    last_s: Mapped[float]
    #: NULL once it has been told.
    tell_s: Mapped[float | None]
    told_s: Mapped[float | None]


#: With no heartbeat for this long, a camera is not watching, whatever was last heard of it.
SILENT_S = 90


class CameraRow(Base):
    __tablename__ = "cameras"

    barn: Mapped[str] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(primary_key=True)
    state: Mapped[str]
    since_s: Mapped[float]
    detail: Mapped[str]
    #: The last status, by the barn's clock and by ours.
    status_s: Mapped[float]
    heard_s: Mapped[float]
    #: Whether people have been told of trouble, and not yet of its end.
    told: Mapped[bool]
    #: When the model is next refitted on new verdicts.
    refit_s: Mapped[float | None]

    def is_silent(self, now_s: float) -> bool:
        """Also if it was last heard by a clock that has since been put back."""
        return abs(now_s - self.heard_s) > SILENT_S


class BoxRow(Base):
    """A remote barn whose box has called."""

    __tablename__ = "boxes"

    barn: Mapped[str] = mapped_column(primary_key=True)
    #: NULL for the first release, which does not say.
    version: Mapped[str | None]


class SpanRow(Base):
    """A stretch that a camera spent in one state. Time in no span is unwatched too."""

    __tablename__ = "spans"
    __table_args__ = (Index("spans_end", "barn", "camera", "end_s"),)

    barn: Mapped[str] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(primary_key=True)
    start_s: Mapped[float] = mapped_column(primary_key=True)
    state: Mapped[str] = mapped_column(primary_key=True)
    end_s: Mapped[float]


class FootageRow(Base):
    """A stretch in which a pen was watched in recordings, and not live."""

    __tablename__ = "footage"

    barn: Mapped[str] = mapped_column(primary_key=True)
    pen: Mapped[str] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(primary_key=True)
    start_s: Mapped[float] = mapped_column(primary_key=True)
    end_s: Mapped[float]


class ImportedFileRow(Base):
    """A recording that was imported, and where it was placed."""

    __tablename__ = "imported_files"

    digest: Mapped[str] = mapped_column(primary_key=True)
    barn: Mapped[str]
    camera: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float]


class BudgetRow(Base):
    """One camera's sums for one pen and one UTC hour."""

    __tablename__ = "budgets"
    __table_args__ = (Index("budgets_hour", "hour_s", "barn"),)

    barn: Mapped[str] = mapped_column(primary_key=True)
    pen: Mapped[str] = mapped_column(primary_key=True)
    hour_s: Mapped[int] = mapped_column(primary_key=True)
    camera: Mapped[str] = mapped_column(primary_key=True)
    #: A bit for each whole minute that has been added, so that a replay adds nothing.
    minutes: Mapped[int]
    #: Likewise the start and end of each part of a minute.
    parts: Mapped[list[list[float]]] = mapped_column(JSON, server_default="[]")
    watched_s: Mapped[float]
    lying_cow_s: Mapped[float]
    standing_cow_s: Mapped[float]
    moving_cow_s: Mapped[float]
    unknown_cow_s: Mapped[float]
    distance_m: Mapped[float]
    lying_bouts: Mapped[int]
    #: When some of it was imported from a recording.
    imported_s: Mapped[float | None]


class DeliveryRow(Base):
    """The outbox, and once sent the delivery log."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index("deliveries_id", "id", unique=True),
        Index("deliveries_target", "target", "seq"),
        Index("deliveries_age", "planned_s"),
        _sparse("deliveries_due", "due_s", "target"),
        _sparse("deliveries_topic", "topic", "target", "barn", "planned_s"),
        _sparse("deliveries_wanted", "wanted_s"),
        _sparse("deliveries_event", "event_id"),
        _NEVER_REUSE_KEYS,
    )

    seq: Mapped[int] = mapped_column(_Serial, primary_key=True)
    id: Mapped[str]
    #: A subscription's id, or the key of a recipient in the config.
    target: Mapped[str]
    barn: Mapped[str | None]
    #: A webhook's type, or `message` for a person.
    type: Mapped[str]
    #: A person's waiting message takes in later news of the same topic.
    topic: Mapped[str | None]
    event_id: Mapped[str | None]
    payload: Mapped[dict[str, Any]]
    #: pending, sending, delivered, failed or dropped.
    state: Mapped[str] = mapped_column(default="pending")
    planned_s: Mapped[float]
    #: The next attempt, or while sending the time at which the worker is taken for dead.
    due_s: Mapped[float | None]
    attempts: Mapped[int] = mapped_column(default=0)
    attempted_s: Mapped[float | None]
    outcome: Mapped[str | None]
    #: The clock's reading when it was last to go without delay, which shows if the clock has since
    #: gone back. NULL while it is held for a set time, and once it is done with.
    wanted_s: Mapped[float | None]
    #: Of a message that was taken in part: its `title`, its `body`, and marks of what was `taken`.
    progress: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


class ReceiverRow(Base):
    """What has been learnt of a subscription or a recipient."""

    __tablename__ = "receivers"

    target: Mapped[str] = mapped_column(primary_key=True)
    #: It has asked to be left alone until then.
    paused_s: Mapped[float | None]
    #: A digest of the address that answered 410.
    gone: Mapped[str | None]
    #: The code that will bind a Telegram chat, and then that chat.
    code: Mapped[str | None]
    chat: Mapped[int | None]


class BotRow(Base):
    """A Telegram bot that people answer through."""

    __tablename__ = "bots"

    id: Mapped[str] = mapped_column(primary_key=True)
    #: The replica that polls it, and until when.
    holder: Mapped[str | None]
    held_s: Mapped[float | None]
    last_update: Mapped[int | None]
    #: poller or webhook, while another program has it.
    rival: Mapped[str | None]


class CardRow(Base):
    """A Telegram message with buttons, about one mount or about pregnancy checks."""

    __tablename__ = "cards"
    __table_args__ = (
        Index("cards_message", "chat", "message_id"),
        Index("cards_age", "bot", "used_s"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    bot: Mapped[str]
    chat: Mapped[int]
    #: NULL until Telegram has taken it.
    message_id: Mapped[int | None]
    #: The message below it that shows the suggested cows.
    pictures_id: Mapped[int | None]
    has_file: Mapped[bool]
    awaits_clip: Mapped[bool]
    target: Mapped[str]
    barn: Mapped[str]
    event_id: Mapped[str | None]
    #: The cows that it has buttons for.
    cow_ids: Mapped[list[str]]
    #: Of what it shows, and what its reader knows from that.
    digest: Mapped[str]
    facts: Mapped[dict[str, Any]]
    #: For Undo, oldest first: each one's `change`, `label` and `cow`.
    answers: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    sent_s: Mapped[float]
    #: When it was last sent or answered.
    used_s: Mapped[float]


class FeedRow(Base):
    __tablename__ = "feed"
    __table_args__ = (Index("feed_age", "t_s"), _NEVER_REUSE_KEYS)

    seq: Mapped[int] = mapped_column(_Serial, primary_key=True)
    barn: Mapped[str]
    t_s: Mapped[float]
    payload: Mapped[dict[str, Any]]


class SubscriptionRow(Base):
    __tablename__ = "subscriptions"

    id: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]
    secret: Mapped[str]
    barns: Mapped[list[str]]
    pens: Mapped[list[str]]
    kinds: Mapped[list[str]]
    created_s: Mapped[float]


class TokenRow(Base):
    __tablename__ = "tokens"
    __table_args__ = (Index("tokens_digest", "digest", unique=True),)

    id: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    name: Mapped[str]
    role: Mapped[str]
    #: Empty for all.
    barns: Mapped[list[str]]
    created_s: Mapped[float]
    revoked_s: Mapped[float | None]


class PairingRow(Base):
    """A code that a phone may exchange for a token."""

    __tablename__ = "pairings"

    digest: Mapped[str] = mapped_column(primary_key=True)
    barns: Mapped[list[str]]
    created_s: Mapped[float]


class KeyRow(Base):
    """Signing keys, here so that every replica has the same."""

    __tablename__ = "keys"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class TurnRow(Base):
    """When something that must not happen too often may next happen."""

    __tablename__ = "turns"

    name: Mapped[str] = mapped_column(primary_key=True)
    next_s: Mapped[float]
