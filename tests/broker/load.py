"""Load for a RabbitMQ on loopback: load.py PORT hot|unread|healthy SECONDS.

It prints "ready" once the load has begun.
"""
import os
import socket
import sys
import threading
import time

import pika

PORT, KIND, SECONDS = int(sys.argv[1]), sys.argv[2], float(sys.argv[3])
DEADLINE = time.monotonic() + SECONDS


def open_channel(queue, arguments=None):
    connection = pika.BlockingConnection(pika.ConnectionParameters("127.0.0.1", PORT))
    channel = connection.channel()
    channel.queue_declare(queue, arguments=arguments)
    return channel


def flood(queue, arguments):
    """Frames that are encoded once go out faster than the broker can take them."""
    channel = open_channel(queue, arguments)
    frames = (pika.frame.Method(1, pika.spec.Basic.Publish(routing_key=queue)),
              pika.frame.Header(1, 100, pika.BasicProperties()), pika.frame.Body(1, b"x" * 100))
    batch = b"".join(frame.marshal() for frame in frames) * 500
    raw = socket.socket(fileno=socket.dup(channel.connection._impl._transport._sock.fileno()))
    raw.settimeout(1)
    rest = b""
    while time.monotonic() < DEADLINE:
        try:
            count = raw.send(rest or batch)
            rest = (rest or batch)[count:]
        except TimeoutError:
            pass


def publish(queue, each_second, size):
    channel = open_channel(queue)
    while time.monotonic() < DEADLINE:
        for _ in range(each_second // 100):
            channel.basic_publish("", queue, b"x" * size)
        time.sleep(0.01)


def consume(queue):
    channel = open_channel(queue)
    for _ in channel.consume(queue, auto_ack=True, inactivity_timeout=0.1):
        if time.monotonic() > DEADLINE:
            break


JOBS = {
    "hot": [(flood, "orders", {"x-max-length": 1000, "x-max-priority": 50})] * 4,
    "unread": [(publish, "forgotten", 2000, 2000)],
    "healthy": [(publish, "invoices", 500, 200), (consume, "invoices")],
}
threads = [threading.Thread(target=job, args=arguments) for job, *arguments in JOBS[KIND]]
for thread in threads:
    thread.start()
time.sleep(0.5)
os.write(1, b"ready\n")
for thread in threads:
    thread.join()
