// Where each maker keeps its streams. `paths` gives the main stream and the sub-stream of a channel.

export const BRANDS = [
  { name: "Axis", paths: (n) => [`axis-media/media.amp?camera=${n}`, `axis-media/media.amp?camera=${n}&resolution=640x360`] },
  { name: "Dahua, Amcrest, Imou or Lorex", paths: (n) => [0, 1].map((s) => `cam/realmonitor?channel=${n}&subtype=${s}`) },
  { name: "Foscam", port: 88, single: true, paths: () => ["videoMain", "videoSub"] },
  { name: "Hikvision, HiLook or Annke", paths: (n) => [1, 2].map((s) => `Streaming/Channels/${n}0${s}`) },
  {
    name: "Reolink",
    hint: "First switch RTSP on in the camera's network settings. Battery cameras have no RTSP.",
    paths: (n) => ["main", "sub"].map((s) => `Preview_${String(n).padStart(2, "0")}_${s}`),
  },
  {
    name: "TP-Link Tapo or VIGI",
    hint: "For a Tapo, first make a Camera Account under Advanced Settings in its app, and use that login.",
    single: true,
    paths: () => ["stream1", "stream2"],
  },
  { name: "Uniview camera", single: true, paths: () => ["media/video1", "media/video2"] },
  { name: "Uniview recorder", paths: (n) => [0, 1].map((s) => `unicast/c${n}/s${s}/live`) },
];

/** People paste the address of the camera's own web page, whose port and path are not the stream's. */
export function brandStreams(brand, typed, channel) {
  const isPage = /^https?:/i.test(typed);
  const parsed = URL.parse(typed.includes("://") ? typed : `rtsp://${typed}`);
  if (!parsed?.hostname) throw new Error("Give the camera's address, such as 192.168.1.20.");
  const port = (!isPage && parsed.port) || brand.port || 554;
  const [url, analysis_url] = brand.paths(channel).map((path) => `rtsp://${parsed.hostname}:${port}/${path}`);
  return { url, analysis_url };
}
