#pragma once

class QMainWindow;

namespace spillcast::gui {

/// Lists every shortcut in the window's menus, and what the mouse does.
void show_shortcuts(QMainWindow* window);
void show_about(QMainWindow* window);

}  // namespace spillcast::gui
