-- Works Neovim's own client as a user would, and prints what the editor then shows as JSON.

--- Only keeps a broken server from hanging the test.
local PATIENCE = 120000

---@generic T
---@param what string
---@param look fun(): T?
---@return T
local function await(what, look)
  assert(vim.wait(PATIENCE, function() return look() and true or false end, 10), "no " .. what)
  return look()
end

---@param line integer
---@param text string
local function go_to(line, text)
  vim.api.nvim_win_set_cursor(0, { line, vim.fn.getline(line):find(text, 1, true) - 1 })
end

---@return table?
local function first_diagnostic()
  return vim.diagnostic.get(0)[1]
end

---@return integer?
local function floating_window()
  return vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_config(window).relative ~= ""
  end, vim.api.nvim_list_wins())[1]
end

---@return table
local function see_and_correct_the_error()
  local fault = await("error", first_diagnostic)
  local text = vim.fn.getline(fault.lnum + 1):sub(fault.col + 1, fault.end_col)
  vim.api.nvim_buf_set_text(0, fault.lnum, fault.col, fault.lnum, fault.end_col, { "STOP" })
  await("correction", function() return not first_diagnostic() end)
  return { text = text, message = fault.message }
end

---@return string[]
local function hover()
  go_to(3, "N")
  vim.lsp.buf.hover()
  local window = await("hover", floating_window)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  return vim.tbl_filter(function(line) return line ~= "" and not vim.startswith(line, "```") end, lines)
end

---@return table
local function visit_the_definition()
  local start = vim.api.nvim_get_current_buf()
  go_to(3, "N")
  vim.lsp.buf.definition()
  await("jump", function() return vim.api.nvim_get_current_buf() ~= start end)
  local seen = { file = vim.fn.expand("%:t"), text = vim.fn.getline("."):sub(vim.fn.col(".")) }
  vim.api.nvim_set_current_buf(start)
  return seen
end

---@return string
local function check_the_assertion()
  go_to(4, "assert")
  vim.ui.select = function(items, _, choose) choose(items[1]) end
  vim.lsp.buf.code_action()
  return await("verdict", first_diagnostic).message
end

local function rename()
  go_to(3, "N")
  vim.lsp.buf.rename("Size")
  await("rename", function() return vim.fn.getline(3):find("Size") end)
  vim.cmd("silent wall")
end

local function main()
  local client = vim.lsp.start_client({ name = "tcsp", cmd = { vim.env.TCSP, "lsp" }, root_dir = vim.fn.getcwd() })
  vim.lsp.buf_attach_client(0, client)
  local seen = { error = see_and_correct_the_error() }
  seen.hover = hover()
  seen.definition = visit_the_definition()
  seen.verdict = check_the_assertion()
  rename()
  io.stdout:write(vim.fn.json_encode(seen))
end

local succeeded, why = pcall(main)
io.stderr:write(why or "")
vim.cmd(succeeded and "qall!" or "cquit")
