"""Remote method calls on a copy of an object in a forked process."""

import multiprocessing
import os


class ForkedWorker:
    """Forks share their memory layout and hash seeds, which would otherwise make one process some
    percent faster than the next. Exiting the `with` block kills the process."""

    def __init__(self, instance, env_vars):
        self.pipe, child_pipe = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=serve_requests, args=(instance, env_vars, child_pipe)
        )
        self.process.start()
        child_pipe.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()

    def send_request(self, method, *arguments):
        self.pipe.send((method, arguments))

    def receive_response(self):
        return self.pipe.recv()

    def call_method(self, method, *arguments):
        self.send_request(method, *arguments)
        return self.receive_response()


def serve_requests(instance, env_vars, pipe):
    os.environ.update({name: str(value) for name, value in env_vars.items()})
    while True:
        method, arguments = pipe.recv()
        pipe.send(getattr(instance, method)(*arguments))
