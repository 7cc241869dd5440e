# Settings for qos-bgs, each at its default, as `qos-bgs config` prints them. Any may be left out.
# Save this file during a run and the run follows. The tag after each key says what a change takes:
#   [live]     applies to the next frame
#   [relearn]  warms up a new model while the old one gives the masks
#   [restart]  applies to the next run

# The format of this file.
version: 1

# Camera index or device, RTSP or HTTP URL, video file, or a folder, glob or %06d pattern of images.
# Unset: the bundled sample.
# Allowed: text, or null. [restart]
source: null

# The subtractor. Each has its own section.
# Allowed: one of steady, subsense, pbas, vibe, kde, mog2, knn. [relearn]
method: steady

# Stop learning once the warm-up is over. Allowed: true or false. [live]
freeze: false

# Process at this fraction of the source's size. Masks stay full size.
# Allowed: a number from 0.01 to 1. [relearn]
scale: 1

# Seed of all random choices. Allowed: a whole number from 0 to 4294967295. [relearn]
seed: 0

# Threads that segment; 0 for one a core. Masks do not change.
# Allowed: a whole number from 0 to 256. [live]
threads: 0

# How many and which samples seed the model.
warmup:
  # paper: NoIV-1 and bi-variance choose the samples. robust: they decide when the scene is ready, and
  # lingering objects and bad first frames are kept out. none: the method starts as published.
  # Allowed: one of robust, paper, none. [relearn]
  mode: robust
  # Occurrences of each intensity that NoIV-1 drops; 0 is bi-variance only.
  # Allowed: a whole number from 0 to 15. [relearn]
  noiv_passes: 4
  # Samples in the bi-variance window. Allowed: a whole number from 2 to 250. [relearn]
  window: 30
  # Bi-variance below which a window is calm. Higher ends sooner.
  # Allowed: a number above 0 and at most 100. [relearn]
  epsilon: 0.05
  # Calm windows in a row that make a pixel converged. Allowed: a whole number from 1 to 250. [relearn]
  patience: 5
  # Share of converged pixels that ends the warm-up. Allowed: a number above 0 and at most 1. [relearn]
  quorum: 0.9
  # Frames after which the warm-up ends anyway. Allowed: a whole number from 1 to 30000. [relearn]
  max_frames: 250
  # Read a file for the warm-up, then again from its start, so every frame gets a mask.
  # Allowed: true or false. [restart]
  lookahead: true
  # Frames of a file that robust looks through for the empty scene, even once it has converged. While that
  # is in doubt, it samples up to 8 times as far.
  # Allowed: a whole number from 0 to 100000. [restart]
  lookahead_frames: 300

# Changes of the whole view: light, exposure, an IR switch, a knocked camera.
scene:
  # Compensate or relearn after such a change. auto: always, except for a published method in warm-up mode
  # none.
  # Allowed: one of auto, always, never. [relearn]
  follow: auto

# Where to look. Each region is a polygon: a list of [x, y] source pixels.
regions:
  # Look only inside these; none means everywhere.
  # Allowed: a list of 0 to 100 items, each a list of 3 to 1000 items, each a pair [a, b], each a number
  # from -100000 to 100000. [live]
  include: []
  # Never look inside these.
  # Allowed: a list of 0 to 100 items, each a list of 3 to 1000 items, each a pair [a, b], each a number
  # from -100000 to 100000. [live]
  exclude: []

# The boxes around foreground blobs. They decide what counts as motion and leave masks alone.
boxes:
  # Pixels that a blob needs to get a box. Allowed: a whole number from 1 to 100000000. [live]
  min_area: 25

# When objects make a motion event.
motion:
  # Time for which an object must move. Less is a flicker. Allowed: a number from 0 to 3600. [live]
  min_seconds: 0.1
  # Frames in which it must be seen, whatever the frame rate. Allowed: a whole number from 1 to 100. [live]
  min_frames: 3
  # Time without motion that ends an event. Allowed: a number from 0 to 86400. [live]
  quiet_seconds: 1

# How the source is opened and read.
input:
  # Whether the source is live (newest frame, reconnect). Unset: decided from its name.
  # Allowed: true or false, or null. [restart]
  live: null
  # Play a file again and again, for tuning. Allowed: true or false. [restart]
  loop: false
  # Seconds into a file at which to begin. Allowed: a number from 0 to 1000000000. [restart]
  start: 0
  # Seconds into a file at which to stop. Unset: its end.
  # Allowed: a number above 0 and at most 1000000000, or null. [restart]
  end: null
  # Keep trying if a camera or stream is not up at the start. Allowed: true or false. [restart]
  wait: false
  # Seconds without a frame after which a camera or stream counts as lost. Opening may take 5 more.
  # Allowed: a number from 0.1 to 3600. [restart]
  timeout: 5
  # Name of the environment variable that holds the password for the source's URL.
  # Allowed: text, or null. [restart]
  password_env: null
  # PEM file of the certificates to trust for https and rtsps. Unset: the system's.
  # Allowed: text, or null. [restart]
  ca_file: null
  # Check the certificate of an https or rtsps source. Allowed: true or false. [restart]
  tls_verify: true
  # Frame width to ask of a webcam. Allowed: a whole number from 1 to 8192, or null. [restart]
  width: null
  # Frame height to ask of a webcam. Allowed: a whole number from 1 to 8192, or null. [restart]
  height: null
  # Pixel format to ask of a webcam: MJPG, YUYV, Y16… Allowed: text, or null. [restart]
  format: null
  # Frame rate to ask of a webcam, to poll a snapshot URL at, and to give a stream without timestamps.
  # Unset: the source's, else 25 (5 for snapshots).
  # Allowed: a number above 0 and at most 100000, or null. [restart]
  fps: null
  # The 16-bit counts that become black and white. Unset: they follow the scene.
  # Allowed: a pair [a, b], each a whole number from 0 to 65535, or null. [relearn]
  range: null

# What is written to disk. In a name, {start} becomes the UTC start time.
output:
  # Folder for PNG masks, or a .mkv file for lossless video. Allowed: text, or null. [restart]
  path: null
  # A .mp4 file for the picture with its foreground tinted and boxed. Allowed: text, or null. [restart]
  annotated: null
  # A .csv file with a row for each object and frame. Allowed: text, or null. [restart]
  table: null
  # Replace an earlier recording of the same name. Allowed: true or false. [restart]
  overwrite: false
  # Record only the frames with motion. Allowed: true or false. [live]
  only_motion: false
  # Length after which a video goes on in a new file. Allowed: a number from 1 to 10000000. [restart]
  segment_seconds: 3600
  # Stop the run when the disk has fewer megabytes free.
  # Allowed: a whole number from 0 to 1000000000. [live]
  min_free_mb: 100

# A video and a snapshot of each motion event.
clips:
  # Folder for the clips. Unset: none are made. Allowed: text, or null. [restart]
  path: null
  # Seconds that a clip shows before its event. Allowed: a number from 0 to 600. [restart]
  before: 3
  # Seconds that a clip shows after its event. Allowed: a number from 0 to 600. [restart]
  after: 2
  # Gigabytes of clips to keep in the folder; the oldest make room. Unset: none is ever deleted.
  # Allowed: a number above 0 and at most 1000000, or null. [restart]
  keep_gb: null

# Who is told when an event starts and ends.
notify:
  # URL that is sent each notification as JSON, by POST. Allowed: text, or null. [restart]
  webhook: null
  # Name of the environment variable that holds the webhook's password or secret.
  # Allowed: text, or null. [restart]
  webhook_password_env: null
  # The broker, as mqtt://user:password@host:port/topic. Only the host is needed.
  # Allowed: text, or null. [restart]
  mqtt: null
  # Name of the environment variable that holds the broker's password. Allowed: text, or null. [restart]
  mqtt_password_env: null
  # The camera's name in notifications, topics and Home Assistant. Unset: one is made from the source.
  # Allowed: text, or null. [restart]
  name: null
  # Topic under which Home Assistant looks for devices. Unset: nothing is announced there.
  # Allowed: text, or null. [restart]
  discovery_prefix: "homeassistant"
  # PEM file of the certificates to trust for https and mqtts. Unset: the system's.
  # Allowed: text, or null. [restart]
  ca_file: null

# Saved models.
model:
  # Start from this model instead of a warm-up. Allowed: text, or null. [restart]
  load: null
  # Save the model here on exit. If load names the same file, it need not exist yet.
  # Allowed: text, or null. [restart]
  save: null
  # Also save this often, by the clock, in case of a crash; 0 for never.
  # Allowed: a number from 0 to 10000000. [live]
  save_seconds: 300

# The window and the browser page.
view:
  # auto: a window where one can open, else the page for a live source and a progress bar for a file.
  # Allowed: one of auto, window, web, none. [restart]
  kind: auto
  # Address of the page. Any but loopback needs a token. Allowed: text. [restart]
  host: "127.0.0.1"
  # Port of the page; 0 picks a free one. Allowed: a whole number from 0 to 65535. [restart]
  port: 8765
  # Secret that opens the page. Unset: $QOS_BGS_TOKEN, else one is generated and printed where needed.
  # Allowed: text, or null. [restart]
  token: null
  # A further host name that the page answers to, such as a proxy's. Needs a token.
  # Allowed: text, or null. [restart]
  public_name: null

# steady, this project's own method: colour and texture against each pixel's noise.
steady:
  # Samples kept for each pixel. Allowed: a whole number from 2 to 200. [relearn]
  samples: 10
  # Side of a median filter on the mask: odd. 1 leaves it as judged, and larger removes small things. 0 also
  # marks every pixel that stands out by itself.
  # Allowed: a whole number from 0 to 15. [live]
  median: 1
  # Evidence that makes foreground. Lower finds more. Allowed: a number from 0.2 to 10. [live]
  threshold: 1
  # The largest share of the light that a shadow may take. Darker ones are foreground; 0 reports all.
  # Allowed: a number from 0 to 0.9. [live]
  shadows: 0.9
  # Seconds that a stopped object stays foreground; 0 for ever. Allowed: a number from 0 to 1000000. [live]
  hold: 120
  # Clear the place that an object has left, once its outline shows that. Allowed: true or false. [live]
  ghosts: true
  # Line each frame up with the background. Allowed: true or false. [live]
  shake: true
  # Pixels averaged into one, each way. 0: 1 below 480 lines, 2 below 1080, 3 below 1920, and so on. 1 finds
  # the smallest objects.
  # Allowed: a whole number from 0 to 15. [relearn]
  binning: 0

# SuBSENSE (St-Charles, Bilodeau and Bergevin, 2015): colour and texture, with feedback loops.
subsense:
  # Samples kept for each pixel. Allowed: a whole number from 2 to 200. [relearn]
  samples: 50
  # Side of the mask's median filter at 320×240, to which larger frames add 2 or 4, up to 15: odd, or 0 for
  # none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 9
  # Matching samples that make a pixel background. Allowed: a whole number from 1 to 8. [live]
  matches: 2
  # The least colour distance. Lower finds more. Allowed: a whole number from 1 to 255. [live]
  colour_threshold: 30
  # Added to the texture threshold, in bits. Lower finds more. Allowed: a whole number from 0 to 16. [live]
  texture_offset: 3
  # Relative contrast that sets a bit of the texture descriptor. Allowed: a number from 0 to 0.99. [relearn]
  lbsp_threshold: 0.333

# PBAS (Hofmann, Tiefenbacher and Rigoll, 2012): each pixel tunes its own threshold and pace.
pbas:
  # Samples kept for each pixel. Allowed: a whole number from 2 to 200. [relearn]
  samples: 35
  # Side of the mask's median filter: odd, or 0 for none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 9
  # Matching samples that make a pixel background. Allowed: a whole number from 1 to 8. [live]
  matches: 2
  # The lowest threshold (R_lower). Lower finds more. Allowed: a number from 1 to 250. [live]
  radius_min: 18
  # The threshold aimed at, in mean minimal distances (R_scale). Lower finds more.
  # Allowed: a number from 0 to 50. [live]
  radius_scale: 10
  # Share by which the threshold moves in a frame. Allowed: a number from 0 to 0.5. [live]
  radius_step: 0.05
  # Fewest frames between updates (T_lower). Allowed: a number from 1 to 10000. [live]
  period_min: 2
  # Most frames between updates (T_upper). Allowed: a number from 1 to 10000. [live]
  period_max: 200
  # How fast foreground slows updates down (T_inc). Allowed: a number from 0 to 100. [live]
  period_up: 1
  # How fast background speeds them up (T_dec). Allowed: a number from 0 to 100. [live]
  period_down: 0.07
  # Weight of the gradient against the value (α). Allowed: a number from 0 to 50. [live]
  gradient_weight: 10

# ViBe (Barnich and Van Droogenbroeck, 2011): the fastest method.
vibe:
  # Samples kept for each pixel. Allowed: a whole number from 2 to 200. [relearn]
  samples: 20
  # Side of the mask's median filter: odd, or 0 for none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 5
  # Distance within which a sample matches (4.5 times this, summed over three channels). Lower finds more.
  # Allowed: a whole number from 1 to 56. [live]
  radius: 20
  # Matching samples that make a pixel background. Allowed: a whole number from 1 to 8. [live]
  matches: 2
  # Mean frames between updates of a pixel. Lower adapts faster.
  # Allowed: a whole number from 1 to 1000. [live]
  period: 16

# KDE (Elgammal, Harwood and Davis, 2000): a kernel density of recent samples.
kde:
  # Samples kept for each pixel. Allowed: a whole number from 2 to 200. [relearn]
  samples: 100
  # Side of the mask's median filter: odd, or 0 for none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 5
  # chromaticity ignores changes of brightness, such as shadows; rgb does not.
  # Allowed: one of chromaticity, rgb. [relearn]
  colour: chromaticity
  # Density at or below which a pixel is foreground. Higher finds more.
  # Allowed: a number from 1e-30 to 0.1. [live]
  threshold: 1.0e-07
  # Share by which brightness may differ from a sample's, with chromaticity.
  # Allowed: a number from 0.01 to 0.99. [live]
  brightness: 0.3
  # Frames that the samples span, if more than their number.
  # Allowed: a whole number from 2 to 100000. [live]
  window: 100
  # Frames of unbroken foreground after which a pixel is learned anyway.
  # Allowed: a whole number from 1 to 65000. [live]
  absorb_after: 500

# OpenCV's MOG2, a mixture of Gaussians, as a baseline.
mog2:
  # Samples of each pixel that it is started from, and that are saved.
  # Allowed: a whole number from 2 to 200. [relearn]
  samples: 20
  # Side of the mask's median filter: odd, or 0 for none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 0
  # Frames that it remembers. Lower adapts faster. Allowed: a whole number from 2 to 1000000. [live]
  history: 500
  # Leave out what it takes for shadow. Allowed: true or false. [live]
  shadows: true
  # OpenCV's varThreshold. Lower finds more. Allowed: a number from 1 to 10000. [live]
  threshold: 16

# OpenCV's KNN, which counts near samples, as a baseline.
knn:
  # Samples of each pixel that it is started from, and that are saved.
  # Allowed: a whole number from 2 to 200. [relearn]
  samples: 20
  # Side of the mask's median filter: odd, or 0 for none. Larger removes more specks.
  # Allowed: a whole number from 0 to 15. [live]
  median: 0
  # Frames that it remembers. Lower adapts faster. Allowed: a whole number from 2 to 1000000. [live]
  history: 500
  # Leave out what it takes for shadow. Allowed: true or false. [live]
  shadows: true
  # OpenCV's dist2Threshold. Lower finds more. Allowed: a number from 1 to 200000. [live]
  threshold: 400
