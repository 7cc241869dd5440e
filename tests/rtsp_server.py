"""Serve an MP4 over RTSP on loopback. Run by the system's Python, which has GStreamer's bindings.

Arguments: the clip, h264 or h265, the port (0 for any), and optionally a user and password.
Prints the port once it is up.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

clip, codec, port, *login = sys.argv[1:]
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f'( filesrc location="{clip}" ! qtdemux ! rtp{codec}pay name=pay0 config-interval=-1 )')
if login:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    guard = GstRtspServer.RTSPAuth()
    guard.add_basic(GstRtspServer.RTSPAuth.make_basic(*login), token)
    server.set_auth(guard)
    rights = "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
    factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
server.get_mount_points().add_factory("/cam", factory)
if not server.attach(None):
    sys.exit(f"cannot listen on port {port}")
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
