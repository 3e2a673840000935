"""Serves jobs with the Python clients, each job on a thread of its own."""

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping

import with_aiokafka
import with_confluent
import with_kafka_python
import with_registry
from job import Command, Job, Values

LIBRARIES: dict[str, Mapping[str, Callable[[Job], Values | None]]] = {
    "aiokafka": with_aiokafka.KINDS,
    "confluent-kafka": with_confluent.KINDS,
    "confluent_kafka.schema_registry": with_registry.KINDS,
    "kafka-python": with_kafka_python.KINDS,
}


def run(job: Job) -> None:
    try:
        job.emit("done", values=LIBRARIES[job.spec["library"]][job.spec["kind"]](job))
    except Exception as error:
        job.emit("done", error=repr(error))


def main() -> None:
    jobs: dict[int, Job] = {}
    for line in sys.stdin:
        command: Command = json.loads(line)
        if command["op"] == "start":
            job = jobs[command["job"]] = Job(command["job"], command["spec"])
            threading.Thread(target=run, args=(job,)).start()
            continue
        job = jobs[command["job"]]
        if command["op"] == "stop":
            job.stopped.set()
        job.commands.put(command)
    os._exit(0)


if __name__ == "__main__":
    main()
