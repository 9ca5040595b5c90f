-- Starts `loaderd lsp` for sceneries, truckfiles and Open Rails files. For Neovim 0.7 and later.
local suffixes = [[scn scm inc ctr truck car load trailer airplane boat train fixed machine
  act srv trk trf pat con eng wag tdb w]]
local patterns = { "tsection.dat" }
for suffix in suffixes:gmatch("%S+") do
  vim.list_extend(patterns, { "*." .. suffix, "*." .. suffix:upper() })
end

-- Older sceneries are in Windows-1250, which Neovim would otherwise take for Latin-1.
vim.opt.fileencodings = { "ucs-bom", "utf-8", "cp1250" }

local client
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  pattern = patterns,
  callback = function(event)
    local config = { name = "loaderd", cmd = vim.g.loaderd_command or { "loaderd", "lsp" } }
    if vim.lsp.start then
      vim.lsp.start(config, { bufnr = event.buf, reuse_client = function(c) return c.name == config.name end })
    else
      client = client or vim.lsp.start_client(config)
      vim.lsp.buf_attach_client(event.buf, client)
    end
    vim.bo[event.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
    for keys, action in pairs({ gd = "definition", grr = "references", grn = "rename", gra = "code_action", K = "hover" }) do
      vim.keymap.set("n", keys, vim.lsp.buf[action], { buffer = event.buf })
    end
  end,
})
