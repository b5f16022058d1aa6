"""What ten times the rows costs."""

from .common import Bench, Command, format_duration, run_medians, run_process


def run(bench: Bench) -> None:
    # User CPU time leaves out what the system takes to supply fresh memory, which is much in a virtual machine.
    columns = ["Command", "Time", "Times as long", "In user CPU time", "Memory", "Times as much"]
    bench.start_table("From 42,000 rows to 420,000, as a process", *columns)
    model = bench.work / "digits.safetensors"
    run_process([bench.hoglet, "run", bench.make_npz("mnist", 42_000), "--save", model])

    outputs = {f"OUT.{extension}": bench.work / f"out.{extension}" for extension in ["npy", "csv"]}

    def build_command(command: str, rows: int) -> Command:
        substitutions = {"DATA": bench.make_csv("mnist", rows), "MODEL": model} | outputs
        return [bench.hoglet, *(substitutions.get(word, word) for word in command.split())]

    for command in [
        "run DATA --positive 1-9",
        "run DATA --learner averaged",
        "run DATA --learner primal --epochs 10",
        "run DATA --learner averaged --deskew --set train.copies=1",
        "compare DATA --learner averaged --repeats 2",
        "tune DATA --set tune.bins=[6,9]",
        "features DATA -o OUT.npy",
        "predict MODEL DATA -o OUT.csv",
        "data export DATA -o OUT.csv",
    ]:
        small, large = run_medians(
            2, build_command(command, 42_000), build_command(command, 420_000), removing=list(outputs.values())
        )
        time_ratio, memory_ratio = large.seconds / small.seconds, large.megabytes / small.megabytes
        bench.print_row(
            f"`{command}`",
            f"{format_duration(small.seconds)} → {format_duration(large.seconds)}",
            bench.check_target(time_ratio <= 11, f"{time_ratio:.1f}×", command),
            f"{large.user_seconds / small.user_seconds:.1f}×",
            f"{small.megabytes:.0f} → {large.megabytes:.0f} MB",
            bench.check_target(memory_ratio <= 10, f"{memory_ratio:.1f}×", command),
        )
