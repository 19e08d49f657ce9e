#include "gui/panels/sweep_table.hpp"

#include <QHeaderView>

#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

class ReportModel : public QAbstractTableModel {
 public:
  ReportModel(std::shared_ptr<const SweepReport> report, QObject* owner)
      : QAbstractTableModel(owner), report_(std::move(report)) {}

  int rowCount(const QModelIndex& above) const override {
    return above.isValid() ? 0 : static_cast<int>(report_->rows.size());
  }
  int columnCount(const QModelIndex& /*above*/) const override {
    return static_cast<int>(report_->columns.size());
  }

  QVariant data(const QModelIndex& cell, int role) const override {
    const SweepReport::Row& row = report_->rows[cell.row()];
    if (role == Qt::DisplayRole) return qt_text(row.cells[cell.column()]) + "  ";
    if (role == Qt::UserRole) return static_cast<qlonglong>(row.point);
    return role == Qt::TextAlignmentRole ? alignment(cell.column()) : QVariant();
  }

  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    const SweepReport::Column& column = report_->columns[section];
    if (role == Qt::DisplayRole) return qt_text(column.title + "\n" + column.unit);
    return role == Qt::TextAlignmentRole ? alignment(section) : QVariant();
  }

 private:
  QVariant alignment(int column) const {
    return static_cast<int>(Qt::AlignVCenter |
                            (report_->columns[column].is_number ? Qt::AlignRight : Qt::AlignLeft));
  }

  std::shared_ptr<const SweepReport> report_;
};

}  // namespace

SweepTableView::SweepTableView() {
  setAccessibleName("Points");
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setFrameShape(QFrame::NoFrame);
  for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
    connect(this, signal, this,
            [this](const QModelIndex& cell) { Q_EMIT chosen(cell.data(Qt::UserRole).toLongLong()); });
  }
}

void SweepTableView::show_report(const std::shared_ptr<const SweepReport>& report) {
  const QAbstractItemModel* old = model();
  setModel(report ? new ReportModel(report, this) : nullptr);
  delete old;
  header()->resizeSections(QHeaderView::ResizeToContents);
}

}  // namespace spillcast::gui
