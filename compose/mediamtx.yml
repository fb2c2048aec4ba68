# Plays one video over RTSP, round and round.
logLevel: warn
rtspAddress: 0.0.0.0:8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - user: any
    permissions: [{action: read}]
paths:
  barn:
    alwaysAvailable: true
    alwaysAvailableFile: /demo/camera.mp4
