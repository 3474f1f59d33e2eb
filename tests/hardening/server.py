"""usage: server.py FOLDER FAULT COMMAND...

Serves FOLDER on the loopback with a fault, and runs COMMAND with --evidence set to it.
"""

import http.server
import pathlib
import subprocess
import sys
import threading

folder, fault = pathlib.Path(sys.argv[1]), sys.argv[2]
done = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        name = self.path.split("?")[0].rsplit("/", 1)[1]
        body = (folder / name).read_bytes()
        if fault == "redirect" and "/moved/" not in self.path:
            self.answer(302, Location=f"/moved/{name}")
        elif fault == "loop":
            self.answer(302, Location=self.path)
        elif fault == "to-file":
            self.answer(302, Location=(folder / name).resolve().as_uri())
        elif fault == "error":
            self.answer(500, body)
        elif fault == "login":
            self.answer(200, b"<html>Sign in</html>")
        elif fault == "flood":
            self.answer(200, b" " * (2 << 20) + body)
        elif fault == "slow":
            self.answer(200, body[:9], Content_Length=len(body))
            done.wait(120)
        elif fault == "cut" and name != "latest":
            self.answer(200, body[:-9], Content_Length=len(body))
        elif fault == "cut-unannounced" and name != "latest":
            self.answer(200, body[:-9])
        else:
            self.answer(200, body)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
server.handle_error = lambda *_: None
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://user:hunter2@127.0.0.1:{server.server_port}/store?token=hunter2"
status = subprocess.run([*sys.argv[3:], f"--evidence={url}"], check=False).returncode
done.set()
sys.exit(status)
