// Uploads images, as look/images.js reads them.

const ANISOTROPY = 4;

export const blockFormats = (gl) => gl.getExtension("WEBGL_compressed_texture_s3tc");

export function makeTexture(gl, { bitmap, format, levels }) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  if (bitmap) {
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
    gl.generateMipmap(gl.TEXTURE_2D);
  } else {
    const type = blockFormats(gl)[`COMPRESSED_RGBA_S3TC_${format}_EXT`];
    levels.forEach(({ width, height, blocks }, level) => {
      gl.compressedTexImage2D(gl.TEXTURE_2D, level, type, width, height, 0, blocks);
    });
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAX_LEVEL, levels.length - 1);
  }
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
  const sharper = gl.getExtension("EXT_texture_filter_anisotropic");
  if (sharper) gl.texParameterf(gl.TEXTURE_2D, sharper.TEXTURE_MAX_ANISOTROPY_EXT, ANISOTROPY);
  return texture;
}
