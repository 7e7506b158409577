"""The uvloop server of the echo benchmark; servers.go says what it must do."""

import asyncio
import sys

import uvloop

size, lines = int(sys.argv[1]), sys.argv[2] == "true"


async def handle(reader, writer):
    try:
        while True:
            async with asyncio.timeout(60):
                message = await (reader.readline() if lines else reader.read(size))
            if not message:
                return
            if not lines or message.startswith(b"."):
                writer.write(message)
                await writer.drain()
    except ConnectionError:
        pass  # the client checks what it gets
    finally:
        writer.close()


async def main():
    server = await asyncio.start_server(handle, "127.0.0.1", 0, backlog=4096)
    print("%s:%d" % server.sockets[0].getsockname(), flush=True)
    await server.serve_forever()


uvloop.run(main())
