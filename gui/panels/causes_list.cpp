#include "gui/panels/causes_list.hpp"

#include <QPainter>
#include <QStyledItemDelegate>
#include <cmath>

#include "gui/layout/wording.hpp"
#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr int time_role = Qt::UserRole;
/// Of the largest cause, with its sign.
constexpr int share_role = Qt::UserRole + 1;

constexpr int margin = 7;
constexpr int indent = 34;
constexpr int disc = 17;
constexpr int longest_description = 240;

/// A rank, the time explained with a bar, and the description under them.
class CauseDelegate : public QStyledItemDelegate {
 public:
  explicit CauseDelegate(QListWidget* list) : QStyledItemDelegate(list), list_(list) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QRect room(0, 0, list_->viewport()->width() - indent - margin, 0);
    const int text =
        option.fontMetrics.boundingRect(room, Qt::TextWordWrap, index.data().toString()).height();
    return {room.width(), option.fontMetrics.height() + text + 2 * margin + 2};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Theme& theme = current_theme();
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    if (option.state.testFlag(QStyle::State_Selected)) {
      painter->fillRect(option.rect, mix(theme.accent, theme.panel, 0.85F));
    } else if (option.state.testFlag(QStyle::State_MouseOver)) {
      painter->fillRect(option.rect, theme.heading);
    }
    const QRect room = option.rect.adjusted(indent, margin, -margin, -margin);
    const QRect first_line(room.topLeft(), QSize(room.width(), option.fontMetrics.height()));
    painter->setPen(theme.text);
    painter->drawText(room.adjusted(0, first_line.height() + 2, 0, margin), Qt::TextWordWrap,
                      index.data().toString());

    const double share = index.data(share_role).toDouble();
    const QColor colour(share > 0 ? theme.warning : theme.accent);
    QFont bold = option.font;
    bold.setBold(true);
    painter->setFont(bold);
    painter->setPen(colour);
    painter->drawText(first_line, Qt::AlignVCenter, index.data(time_role).toString());
    const int bar_left = first_line.left() + painter->fontMetrics().horizontalAdvance("+00.0 min");
    const QRectF rank(10, first_line.center().y() + 1 - disc / 2.0, disc, disc);
    painter->setPen(Qt::NoPen);
    painter->setBrush(colour);
    painter->drawRoundedRect(QRectF(bar_left, rank.center().y() - 3,
                                    std::max(2.0, std::abs(share) * (room.right() - bar_left)), 6),
                             2, 2);
    painter->setBrush(QColor(theme.text));
    painter->drawEllipse(rank);
    bold.setPixelSize(11);
    painter->setFont(bold);
    painter->setPen(theme.page);
    painter->drawText(rank, Qt::AlignCenter, QString::number(index.row() + 1));
    painter->restore();
  }

 private:
  QListWidget* list_;
};

}  // namespace

CausesList::CausesList() {
  setAccessibleName("Causes");
  setItemDelegate(new CauseDelegate(this));
  setResizeMode(QListView::Adjust);
  setWordWrap(true);
  setMouseTracking(true);
  setVerticalScrollMode(ScrollPerPixel);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  // The current row also moves when the list gains the focus, which must not move the timeline.
  const auto choose = [this] {
    if (!selectedItems().empty()) Q_EMIT cause_chosen(row(selectedItems().front()));
  };
  connect(this, &QListWidget::itemSelectionChanged, this, choose);
  connect(this, &QListWidget::itemClicked, this, choose);
}

void CausesList::show_causes(const std::vector<Cause>& causes) {
  const QSignalBlocker quiet(this);
  clear();
  for (const Cause& cause : causes) {
    const QString text = qt_text(cause.description);
    auto* item = new QListWidgetItem(
        text.size() > longest_description ? text.left(longest_description) + "…" : text, this);
    item->setData(time_role, qt_text(format_time_change(to_nanoseconds(cause.seconds))));
    item->setData(share_role, cause.seconds / std::max(std::abs(causes.front().seconds), 1e-9));
  }
}

void CausesList::paintEvent(QPaintEvent* event) {
  if (count() > 0) return QListWidget::paintEvent(event);
  QPainter painter(viewport());
  painter.setPen(current_theme().faint_text);
  painter.drawText(viewport()->rect().adjusted(10, 10, -10, -10), Qt::TextWordWrap,
                   "There is no difference to explain.");
}

}  // namespace spillcast::gui
