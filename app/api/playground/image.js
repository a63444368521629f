// Decodes a screenshot, and finds the rotation that the gateway will give it. Browsers differ in which files'
// EXIF they follow, so they are given the file without it.

// Each format's signature, where its chunks start, and for a chunk: [its name, its data's start, its end].
const FORMATS = [
  {
    signature: /^\x89PNG\r\n/,
    start: 8,
    exif: "eXIf",
    chunk: (text, view, at) => [text.slice(at + 4, at + 8), at + 8, at + 12 + view.getUint32(at)],
  },
  {
    signature: /^\xff\xd8\xff/,
    start: 2,
    exif: "Exif",
    // Metadata ends where the scan starts.
    chunk: (text, view, at) =>
      view.getUint16(at) === 0xffda
        ? ["", at, Infinity]
        : [text.slice(at + 4, at + 8), at + 4, at + 2 + view.getUint16(at + 2)],
  },
  {
    signature: /^RIFF.{4}WEBP/s,
    start: 12,
    exif: "EXIF",
    chunk(text, view, at) {
      const size = view.getUint32(at + 4, true);
      return [text.slice(at, at + 4), at + 8, at + 8 + size + (size % 2)];
    },
    resize: (view, size) => view.setUint32(4, size - 8, true),
  },
];

// The `file` that this returns is a copy, so a new capture to the same path does not change it.
export async function readImage(chosen) {
  try {
    const bytes = await chosen.arrayBuffer();
    const file = new File([bytes], chosen.name);
    const { plain, orientation } = withoutExif(bytes);
    return { file, orientation, bitmap: await createImageBitmap(plain) };
  } catch {
    throw new Error(`${chosen.name} is not a readable PNG, JPEG or WebP image.`);
  }
}

function withoutExif(bytes) {
  const view = new DataView(bytes);
  const text = new TextDecoder("latin1").decode(bytes); // One character for each byte.
  const head = String.fromCharCode(...new Uint8Array(bytes.slice(0, 12)));
  const format = FORMATS.find(({ signature }) => signature.test(head));
  if (!format) throw new Error("The gateway reads no other format.");
  const inXmp = Number(text.match(/tiff:Orientation(?:="|>)([1-8])/)?.[1] ?? 1);
  for (let at = format.start; at + 8 < text.length; ) {
    const [name, data, end] = format.chunk(text, view, at);
    if (name === format.exif) {
      const tiff = bytes.slice(text.startsWith("Exif", data) ? data + 6 : data, end);
      format.resize?.(view, text.length - (end - at));
      return { plain: new Blob([bytes.slice(0, at), bytes.slice(end)]), orientation: inExif(tiff) ?? inXmp };
    }
    at = end;
  }
  return { plain: new Blob([bytes]), orientation: inXmp };
}

function inExif(tiff) {
  try {
    const view = new DataView(tiff);
    const little = view.getUint16(0) === 0x4949;
    const directory = view.getUint32(4, little);
    for (let index = 0; index < view.getUint16(directory, little); index++) {
      const entry = directory + 2 + 12 * index;
      if (view.getUint16(entry, little) !== 0x0112) continue;
      const isLong = view.getUint16(entry + 2, little) === 4;
      const value = isLong ? view.getUint32(entry + 8, little) : view.getUint16(entry + 8, little);
      return value >= 1 && value <= 8 ? value : 1;
    }
  } catch {
    // The gateway ignores broken EXIF too.
  }
  return null;
}
