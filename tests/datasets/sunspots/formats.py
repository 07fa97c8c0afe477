"""Render the table of ``make_sunspot_tables`` in SWPC's formats."""

import io
import tarfile

import pandas as pd

DAY = pd.Timedelta(days=1)


def format_region_summary(rows):
    """Return the text of the one report in ``rows``."""
    date, issue_time = rows["date"].iloc[0], rows["issued"].iloc[0]
    lines = [
        f"{row.region % 10000:04.0f} {row.location}   {row.carrington_longitude:03.0f}  "
        f"{row.area:04.0f} {row.mcintosh}  {row.extent:02.0f}   {row.spots:02.0f} {row.hale}"
        for row in rows.dropna(subset="region").itertuples()
    ]
    return "\n".join(
        [
            f":Product: {date:%m%d}SRS.txt",
            f":Issued: {issue_time:%Y %b %d %H%M} UTC",
            f"SRS Number {date.dayofyear} Issued at 0030Z on {date:%d %b %Y}",
            f"I.  Regions with Sunspots.  Locations Valid at {date - DAY:%d}/2400Z",
            "Nmbr Location  Lo  Area  Z   LL   NN Mag Type",
            *(lines or ["None"]),
            f"IA. H-alpha Plages without Spots.  Locations Valid at {date - DAY:%d}/2400Z",
            "Nmbr  Location  Lo",
            "0999  N22W65   306",
            "II. Regions Due to Return",
            "Nmbr Lat    Lo",
            "None\n",
        ]
    )


def format_report_files(reports):
    return {
        f"{date:%Y%m%d}SRS.txt": format_region_summary(rows)
        for date, rows in reports.groupby("date")
    }


def write_archive(path, texts_by_name):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in texts_by_name.items():
            member = tarfile.TarInfo(f"SRS/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def format_solar_regions(reports, percentages=5):
    """Return ``solar_regions.json``, with ``percentages`` as the M flare probabilities."""
    rows = reports.assign(m_flare_probability=percentages).dropna(subset="region")
    return pd.DataFrame(
        {
            "observed_date": (rows["date"] - DAY).dt.strftime("%Y-%m-%d"),
            "region": rows["region"].astype(int) % 10000,
            "location": rows["location"],
            "carrington_longitude": rows["carrington_longitude"],
            "area": rows["area"],
            "spot_class": rows["mcintosh"],
            "extent": rows["extent"],
            "number_spots": rows["spots"],
            "mag_class": rows["hale"].str.replace("[^A-Z]", "", regex=True),
            "m_flare_probability": rows["m_flare_probability"],
        }
    ).to_json(orient="records")


def format_daypre(day, percentages_by_region, issue_time=None):
    """Return the report that forecasts ``day``. The full disc has 60%, 50% and 40% for class M."""
    issue_time = issue_time or day - pd.Timedelta(hours=2)
    dates = "   ".join(f"{day + index * DAY:%Y %b %d}" for index in range(3))
    lines = [
        f"  {region % 10000:4}         99       {percentage:3}             1             1"
        for region, percentage in percentages_by_region.items()
    ]
    return "\n".join(
        [
            ":Product: 3-day Space Weather Predictions daypre.txt",
            f":Issued: {issue_time:%Y %b %d %H%M} UTC",
            f":Prediction_dates:   {dates}",
            ":Whole_Disk_Flare_Prob:",
            "Class_M                  60            50            40",
            "Class_X                  10            10             5",
            f":Reg_Prob: {day - DAY:%Y %b %d}",
            *lines,
            "",
        ]
    )
