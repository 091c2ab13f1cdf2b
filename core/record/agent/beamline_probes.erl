%% Runs bpftrace, SystemTap or DTrace on this VM, and passes its lines on.
-module(beamline_probes).
-export([attach/2, open_gate/1, finish/1, events/1]).
-export_type([probes/0]).

%% `offset' is what to add to the tool's times to get the VM's.
-record(probes, {
    link :: beamline_link:link(),
    reader :: pid(),
    events :: atomics:atomics_ref(),
    offset :: integer()
}).
-opaque probes() :: #probes{}.

-define(MARK_MS, 10).
%% SystemTap compiles a kernel module first.
-define(ATTACH_MS, 120000).
-define(DETACH_MS, 20000).
-define(KEPT_OUTPUT_BYTES, 4000).
%% It ends the tool at a line or at the end of its input, and so also when this VM is killed.
-define(KEEPER,
    "exec 3<&0; \"$@\" </dev/null & tool=$!; "
    "(read -r _ <&3; kill $tool) >/dev/null 2>&1 & "
    "wait $tool; status=$?; kill $! 2>/dev/null; exit $status"
).

-spec attach(beamline_link:link(), beamline_agent:settings()) -> probes().
attach(Link, #{backend := Tool, probe_command := [Program | _]} = Settings) ->
    check_vm(Tool),
    [Executable | Arguments] = command(Settings),
    Events = atomics:new(1, []),
    Agent = self(),
    Reader = beamline_guard:start_helper(fun() ->
        Port = open_port({spawn_executable, Executable}, [
            {args, Arguments}, binary, exit_status, stderr_to_stdout
        ]),
        _ = erlang:send_after(?ATTACH_MS, self(), too_late),
        {Outcome, Unread} = calibrate(Port, #{}, <<>>),
        Agent ! {self(), Outcome},
        receive
            open -> read(Port, Link, Events, Unread)
        end
    end),
    #probes{link = Link, reader = Reader, events = Events, offset = await(Link, Reader, Program)}.

-spec check_vm(atom()) -> ok.
check_vm(Tool) ->
    Advice =
        "has no probes. Build its Erlang with ./configure --with-dynamic-trace=~s, or record "
        "without --backend.",
    case {erlang:system_info(dynamic_trace), Tool} of
        {none, dtrace} -> refuse(Advice, [dtrace]);
        {none, _} -> refuse(Advice, [systemtap]);
        _ -> ok
    end.

-spec command(beamline_agent:settings()) -> [string()].
command(#{backend := Tool, probe_command := [Program | Words], sudo := UsesSudo}) ->
    Sudo =
        case UsesSudo of
            true -> [find("sudo"), "-n"];
            false -> []
        end,
    Parameters =
        case Tool of
            bpftrace -> group_arguments();
            _ -> []
        end,
    Arguments = lists:map(
        fun
            (pid) -> os:getpid();
            (Word) -> Word
        end,
        Words
    ),
    Environment = ["/usr/bin/env", "BPFTRACE_STRLEN=104", "BPFTRACE_PERF_RB_PAGES=2048"],
    Sudo ++ ["/bin/sh", "-c", ?KEEPER, "sh"] ++ Environment ++ [find(Program) | Arguments] ++
        Parameters.

%% Where on the stack this build has the two strings of a user probe, as the script's parameters.
-spec group_arguments() -> [string()].
group_arguments() ->
    Note = os:cmd("tr '\\0' '\\n' </proc/" ++ os:getpid() ++ "/exe | grep -axA1 user_trace__n2"),
    case
        re:run(Note, "^(?:\\S+ ){6}8@(\\d+)\\(%rsp\\) 8@(\\d+)\\(%rsp\\)", [
            multiline, unicode, {capture, all_but_first, list}
        ])
    of
        {match, Places} -> Places;
        nomatch -> []
    end.

-spec refuse(io:format(), list()) -> no_return().
refuse(Format, Arguments) ->
    throw({refuse, io_lib:format(Format, Arguments)}).

-spec find(string()) -> string().
find(Program) ->
    case os:find_executable(Program, os:getenv("PATH", "") ++ ":/usr/sbin:/sbin") of
        false -> refuse("has no ~s on its PATH. Install it on that machine.", [Program]);
        Path -> Path
    end.

-spec await(beamline_link:link(), pid(), string()) -> integer().
await(Link, Reader, Program) ->
    receive
        {Reader, {offset, Offset}} -> Offset;
        {Reader, {failed, Output}} -> explain(Program, Output);
        stop -> refuse("ended before ~s had attached.", [Program]);
        {'DOWN', _, process, _, Reason} -> refuse("could not run ~s: ~0tP.", [Program, Reason, 12])
    after 500 ->
        beamline_link:send(Link, $P, <<0:64>>),
        await(Link, Reader, Program)
    end.

-spec explain(string(), binary()) -> no_return().
explain("dtrace", Output) when binary_part(Output, 0, 1) =:= <<"/">> ->
    refuse(
        "has only SystemTap's build helper under the name dtrace. "
        "On Linux, use --backend bpftrace.",
        []
    );
explain(Program, Output) ->
    Lines = binary:split(Output, <<"\n">>, [global, trim_all]),
    Said =
        case [Line || Line <- Lines, binary:match(Line, <<"RLIMIT_MEMLOCK">>) =:= nomatch] of
            [] -> "nothing";
            Telling -> lists:join(" ", lists:sublist(Telling, 3))
        end,
    case re:run(Output, "root|privilege|permission|not permitted|password|stapusr", [caseless]) of
        nomatch ->
            refuse("could not run ~s, which said: ~s", [Program, Said]);
        _ ->
            refuse(
                "may not run ~s. Run the VM as root, or let its user run sudo with no password "
                "and add --sudo. It said: ~s",
                [Program, Said]
            )
    end.

%% Each tool has a clock of its own. A process that is spawned at a known time ties it to ours,
%% and also shows that the probes are on.
-spec calibrate(port(), #{binary() => integer()}, binary()) ->
    {{offset, integer()} | {failed, binary()}, binary()}.
calibrate(Port, Marks, Before) ->
    receive
        {Port, {data, Data}} ->
            Output = <<Before/binary, Data/binary>>,
            case find_offsets(Output, Marks) of
                [] ->
                    calibrate(
                        Port,
                        Marks,
                        binary:part(
                            Output, byte_size(Output), -min(byte_size(Output), ?KEPT_OUTPUT_BYTES)
                        )
                    );
                Offsets ->
                    {{offset, lists:max(Offsets)}, element(2, split(Output))}
            end;
        {Port, {exit_status, _}} ->
            {{failed, Before}, <<>>};
        too_late ->
            {{failed, Before}, <<>>}
    after ?MARK_MS ->
        Time = erlang:monotonic_time(),
        {Pid, Monitor} = spawn_monitor(fun() -> ok end),
        receive
            {'DOWN', Monitor, _, _, _} ->
                calibrate(Port, Marks#{list_to_binary(pid_to_list(Pid)) => Time}, Before)
        end
    end.

%% One for each of our spawns that the tool has printed.
-spec find_offsets(binary(), #{binary() => integer()}) -> [integer()].
find_offsets(Output, Marks) ->
    case
        re:run(Output, "^(\\d+) \\S+ spawn (\\S+) ", [
            multiline, global, {capture, all_but_first, binary}
        ])
    of
        {match, Spawns} ->
            [
                map_get(Pid, Marks) - binary_to_integer(Time)
             || [Time, Pid] <- Spawns, is_map_key(Pid, Marks)
            ];
        nomatch ->
            []
    end.

%% {Whole lines, The start of the next, How many lines}
-spec split(binary()) -> {binary(), binary(), non_neg_integer()}.
split(Output) ->
    Breaks = binary:matches(Output, <<"\n">>),
    {At, Size} = lists:last([{0, 0} | Breaks]),
    {Whole, Rest} = split_binary(Output, At + Size),
    {Whole, Rest, length(Breaks)}.

-spec read(port(), beamline_link:link(), atomics:atomics_ref(), binary()) -> ok.
read(Port, Link, Events, Unread) ->
    receive
        {Port, {data, Data}} ->
            {Whole, Rest, Count} = split(<<Unread/binary, Data/binary>>),
            atomics:add(Events, 1, Count),
            beamline_link:send(Link, $X, [<<(erlang:monotonic_time()):64>>, Whole]),
            read(Port, Link, Events, Rest);
        {Port, {exit_status, Status}} ->
            exit({tool_ended, Status});
        detach ->
            _ = port_command(Port, "\n"),
            read(Port, Link, Events, Unread)
    end.

-spec open_gate(probes()) -> ok.
open_gate(#probes{link = Link, reader = Reader, offset = Offset}) ->
    beamline_link:records(Link, [{probes, Offset}]),
    Reader ! open,
    ok.

%% The tool prints the last of its lines only as it ends.
-spec finish(probes()) -> ok.
finish(#probes{reader = Reader}) ->
    Monitor = monitor(process, Reader),
    Reader ! detach,
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    after ?DETACH_MS -> ok
    end.

-spec events(probes()) -> integer().
events(#probes{events = Events}) ->
    atomics:get(Events, 1).
