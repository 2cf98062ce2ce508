"""Serves an H.264 file over RTSP on loopback, and prints the port.

Run by Debian's Python: VIDEO USER PASSWORD [CERTIFICATE KEY]
"""

import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
from gi.repository import Gio, GLib, Gst, GstRtspServer  # noqa: E402

video, user, password, *tls_files = sys.argv[1:]
Gst.init(None)

factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{video}" ! qtdemux ! rtph264pay name=pay0 config-interval=-1 )')
rights = "viewer, media.factory.access=true, media.factory.construct=true"
factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
viewer = GstRtspServer.RTSPToken()
viewer.set_string("media.factory.role", "viewer")
guard = GstRtspServer.RTSPAuth()
guard.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), viewer)
if tls_files:
    guard.set_tls_certificate(Gio.TlsCertificate.new_from_files(*tls_files))

server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
server.set_auth(guard)
server.get_mount_points().add_factory("/street", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
