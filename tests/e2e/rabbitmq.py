"""A real RabbitMQ on loopback, with its AMQP 1.0 plug-in. It is slow to start, so one test does all that
needs it."""
import json
import os
import signal
import socket
import subprocess

from proton.utils import BlockingConnection

from harness import free_port, wait_for

USER, PASSWORD, ADDRESS = "weir", "correct-horse-battery", "/amq/queue/readings"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RabbitMQ:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"amqp://127.0.0.1:{self.port}"
        self.processes = []

    def options(self, **more):
        return {"url": self.url, "address": ADDRESS, "username": USER, "password": PASSWORD, **more}

    def start(self):
        folder, epmd_port = self.folder, free_port()
        (folder / "definitions.json").write_text(json.dumps({
            "vhosts": [{"name": "/"}], "users": [{"name": USER, "password": PASSWORD, "tags": ""}],
            "permissions": [{"user": USER, "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}],
            "queues": [{"name": "readings", "vhost": "/", "durable": True, "auto_delete": False,
                        "arguments": {}}]}))
        (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
                                              f"load_definitions = {folder}/definitions.json\n")
        (folder / "plugins").write_text("[rabbitmq_amqp1_0].\n")
        env = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8",
               "ERL_EPMD_PORT": epmd_port, "ERL_EPMD_ADDRESS": "127.0.0.1",
               "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf", "RABBITMQ_MNESIA_BASE": folder / "db",
               "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins", "RABBITMQ_LOG_BASE": folder / "log",
               "RABBITMQ_PID_FILE": folder / "pid", "RABBITMQ_NODENAME": "weir@localhost",
               "RABBITMQ_DIST_PORT": free_port(),
               "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS":
                   "+S 1 +sbwt none -kernel inet_dist_use_interface {127,0,0,1} -start_epmd false"}
        # The script on the PATH would switch to Debian's own user and folders.
        for program, port in [("epmd", epmd_port), ("/usr/lib/rabbitmq/bin/rabbitmq-server", self.port)]:
            with open(folder / "output", "ab") as output:
                process = subprocess.Popen([program], cwd=folder, start_new_session=True, stdout=output,
                                           stdin=subprocess.DEVNULL, stderr=output,
                                           env={name: str(value) for name, value in env.items()})
            self.processes.append(process)
            wait_for(lambda: is_listening(port) or process.poll() is not None, f"{program} to start", 180)
            assert process.poll() is None, (folder / "output").read_text()
        return self

    def send(self, messages):
        """Returns once the broker has them all."""
        connection = BlockingConnection(self.url, user=USER, password=PASSWORD, allowed_mechs="PLAIN",
                                        allow_insecure_mechs=True)
        sender = connection.create_sender(ADDRESS)
        deliveries = [sender.link.send(message) for message in messages]
        connection.wait(lambda: deliveries[-1].settled and all(each.settled for each in deliveries))
        connection.close()

    def stop(self):
        while self.processes:
            process = self.processes.pop()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
