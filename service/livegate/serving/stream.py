"""Feeds one session from the network; gRPC and WebSocket differ only in their Channel."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from livegate.errors import BadRequest, TooLarge, Undecodable, UnsupportedMedia
from livegate.liveness.result import Result, Update
from livegate.liveness.session import Session
from livegate.serving.call import within
from livegate.serving.inputs import Frame, StreamOptions
from livegate.serving.pool import Lane, Pool
from livegate.settings import Settings

MAX_CORRUPT_IN_A_ROW = 5

Item = StreamOptions | Frame | None


class Channel(Protocol):
    async def receive(self) -> Item:
        """The next config or frame, or None at the client's end."""

    async def send(self, update: Update) -> None: ...


async def next_item(channel: Channel, settings: Settings) -> Item:
    async with within(settings.max_idle_seconds, "the stream's next message"):
        return await channel.receive()


@dataclass(frozen=True)
class Stream:
    channel: Channel
    session: Session
    pool: Pool
    settings: Settings
    hold_bytes: Callable[[int], None]
    on_drop: Callable[[], None]

    async def live(self, first: Item) -> Result:
        async with aclosing(self._newest(self._frames(first))) as frames:
            return await self._analyse(frames, Lane.LIVE)

    async def recorded(self, first: Item) -> Result:
        async with within(self.settings.max_upload_seconds, "the recorded stream"):
            return await self._analyse(self._as_long_as_a_clip(self._frames(first)), Lane.RECORDED)

    async def _frames(self, first: Item) -> AsyncIterator[Frame]:
        item = first if not isinstance(first, StreamOptions) else await self._next()
        while item is not None:
            if isinstance(item, StreamOptions):
                raise BadRequest("a config can only be the first message")
            size = len(item.picture.data)
            if size > self.settings.max_frame_bytes:
                raise TooLarge(f"a frame may have at most {self.settings.max_frame_bytes} bytes")
            self.hold_bytes(2 * size)  # one frame is analysed while the next waits
            yield item
            item = await self._next()

    async def _next(self) -> Item:
        return await next_item(self.channel, self.settings)

    async def _as_long_as_a_clip(self, frames: AsyncIterator[Frame]) -> AsyncIterator[Frame]:
        max_frames, max_seconds = self.settings.max_clip_frames, self.settings.max_clip_seconds
        count, start_ms = 0, float("inf")
        async for frame in frames:
            count += 1
            if count == 1:
                start_ms = frame.time_ms
            if count > max_frames or frame.time_ms - start_ms > max_seconds * 1000:
                raise TooLarge(f"a recording may have {max_frames} frames and {max_seconds:g} s")
            yield frame

    async def _newest(self, frames: AsyncIterator[Frame]) -> AsyncGenerator[Frame, None]:
        """Read without pause until the time limit, and keep only the newest frame."""
        waiting: list[Frame] = []
        changed = asyncio.Event()

        async def read() -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(self.settings.max_session_seconds):
                    async for frame in frames:
                        if waiting:
                            self.on_drop()
                        waiting[:] = [frame]
                        changed.set()

        reader = asyncio.create_task(read())
        reader.add_done_callback(lambda _: changed.set())
        try:
            while True:
                if reader.done():
                    reader.result()
                    if not waiting:
                        return
                if waiting:
                    yield waiting.pop()
                else:
                    changed.clear()
                    await changed.wait()
        finally:
            if not reader.cancel() and not reader.cancelled():
                reader.exception()  # too late to matter, but asyncio logs one that is never read

    async def _analyse(self, frames: AsyncIterator[Frame], lane: Lane) -> Result:
        corrupt: list[Exception] = []
        any_read = False
        async for frame in frames:
            if not self.session.wants(frame.time_ms):
                continue
            try:
                update = await self.pool.call(partial(self._push, frame), lane)
            except (Undecodable, UnsupportedMedia) as error:
                corrupt.append(type(error)(error.detail))  # a copy holds no frame
                if len(corrupt) == MAX_CORRUPT_IN_A_ROW:
                    raise
                continue
            corrupt.clear()
            any_read = True
            async with within(self.settings.max_idle_seconds, "reading an update"):
                await self.channel.send(update)
            if update.done:
                break
        if corrupt and not any_read:
            raise corrupt.pop()
        return await self.pool.call(self.session.result, lane)

    def _push(self, frame: Frame) -> Update:
        return self.session.push(frame.picture.source(self.settings.media_limits), frame.time_ms)
