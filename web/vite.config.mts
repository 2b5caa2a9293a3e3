import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/** Higher qualities take seconds, and save a few percent. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } };

/** Puts a .gz and a .br beside each asset, which the server sends as they are. */
const precompress: Plugin = {
  name: 'precompress',
  async writeBundle({ dir = '' }, bundle) {
    const assets = Object.values(bundle).filter(({ fileName }) => fileName.startsWith('assets/'));
    const writing = assets.map(async (asset) => {
      const content = asset.type === 'chunk' ? asset.code : asset.source;
      await writeFile(join(dir, `${asset.fileName}.gz`), await promisify(gzip)(content));
      await writeFile(join(dir, `${asset.fileName}.br`), await promisify(brotliCompress)(content, BROTLI));
    });
    await Promise.all(writing);
  },
};

export default defineConfig({
  base: './',
  logLevel: 'warn',
  plugins: [precompress],
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    // "use client" in the libraries means nothing without server components.
    rolldownOptions: {
      onwarn(warning, warn) {
        if (warning.code !== 'MODULE_LEVEL_DIRECTIVE') warn(warning);
      },
    },
  },
});
