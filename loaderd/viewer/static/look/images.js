// Reads an image to {bitmap}, or to {format, levels} if its blocks can go to the GPU as they are.

const DDS = "image/vnd-ms.dds";
const DDS_HEADER = 128;

const isPowerOfTwo = (size) => (size & (size - 1)) === 0;

/** WebGL takes only whole blocks, and smaller levels only of sizes that halve evenly. */
function readBlocks(bytes) {
  const header = new DataView(bytes.buffer, bytes.byteOffset);
  let [height, width] = [12, 16].map((at) => header.getUint32(at, true));
  const count = isPowerOfTwo(width) && isPowerOfTwo(height) ? Math.max(header.getUint32(28, true), 1) : 1;
  const format = String.fromCharCode(...bytes.subarray(84, 88));
  [width, height] = [width, height].map((size) => 4 * Math.ceil(size / 4));
  const levels = [];
  for (let at = DDS_HEADER; levels.length < count && at < bytes.length; ) {
    const size = Math.ceil(width / 4) * Math.ceil(height / 4) * (format === "DXT1" ? 8 : 16);
    levels.push({ width, height, blocks: bytes.subarray(at, (at += size)) });
    if (width * height === 1) break;
    [width, height] = [width, height].map((side) => Math.max(side >> 1, 1));
  }
  return { format, levels };
}

export async function readImage(bytes, type) {
  if (type === DDS) return readBlocks(bytes);
  const asStored = { premultiplyAlpha: "none", colorSpaceConversion: "none", imageOrientation: "none" };
  return { bitmap: await createImageBitmap(new Blob([bytes], { type }), asStored) };
}
