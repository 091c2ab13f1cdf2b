%% The processes and ports that are there when a recording begins: it lists them, traces them, and
%% learns their entry points once they have run.
-module(beamline_residents).
-export([take/3, take_named/2, ran/2, describe_some/1]).
-export_type([residents/0, tracing/0]).

%% `await' is told of each process whose entry point is not yet known, and `choose' of each whose
%% calls are kept.
-type tracing() :: #{trace := beamline_trace:trace() | undefined,
                     flags := beamline_aspects:flags(),
                     await := fun((pid()) -> term()),
                     choose := fun((pid()) -> term()),
                     one_in := pos_integer(),
                     may_wake := boolean()}.

-record(residents, {link :: beamline_link:link(),
                    tracing :: tracing(),
                    named = #{} :: #{pid() => true},
                    alike = #{} :: #{term() => pos_integer()},
                    undescribed = [] :: [pid()],
                    n_undescribed = 0 :: non_neg_integer()}).
-opaque residents() :: #residents{}.

-define(DESCRIBED_AT_ONCE, 20).
-define(MOST_UNDESCRIBED, 100000).

-spec take(beamline_link:link(), beamline_select:selection(), tracing()) -> residents().
take(Link, Selection, #{trace := Trace, flags := {Flags, PortFlags}} = Tracing) ->
    Names = beamline_census:known_names(),
    Take = fun(Add, Pid, {Batch, Residents}) ->
                   case Trace =:= undefined orelse beamline_trace:set(Trace, Pid, true, Flags) of
                       true ->
                           {Records, Next} = list(Pid, Names, Residents),
                           {lists:foldl(Add, Batch, Records), Next};
                       false ->
                           {Batch, Residents}
                   end
           end,
    Ports = [Port || PortFlags =/= [], Port <- beamline_select:ports(Selection)],
    TakePort = fun(Add, Port, Batch) ->
                       case beamline_trace:set(Trace, Port, true, PortFlags) of
                           true -> lists:foldl(Add, Batch, beamline_census:list_port(Port));
                           false -> Batch
                       end
               end,
    Empty = #residents{link = Link, tracing = Tracing},
    beamline_link:batches(Link, fun(Add, First) ->
        {Batch, _} = beamline_select:fold(fun(Pid, Acc) -> Take(Add, Pid, Acc) end, {First, Empty},
                                          Selection),
        lists:foldl(fun(Port, Acc) -> TakePort(Add, Port, Acc) end, Batch, Ports)
    end),
    garbage_collect(),
    Empty.

-spec list(pid(), beamline_census:names(), residents()) ->
          {[beamline_census:process()], residents()}.
list(Pid, _, #residents{link = Link, tracing = #{may_wake := true}} = Residents) ->
    Described = beamline_census:describe(Link, Pid),
    {Described, lists:foldl(fun choose_caller/2, Residents, Described)};
list(Pid, Names, #residents{tracing = #{await := Await}} = Residents) ->
    Listed = beamline_census:list(Pid, Names),
    case lists:any(fun beamline_census:needs_description/1, Listed) of
        true -> Await(Pid);
        false -> ok
    end,
    {Listed, lists:foldl(fun choose_caller/2, Residents, Listed)}.

%% Those whose entry points are not known are alike if they have one parent.
-spec choose_caller(beamline_census:process(), residents()) -> residents().
choose_caller(_, #residents{tracing = #{one_in := 1}} = Residents) ->
    Residents;
choose_caller({process, Pid, _, _, Entry, _, Parent, _, _}, #residents{alike = Alike} = Residents) ->
    #{trace := Trace, one_in := OneIn, choose := Choose} = Residents#residents.tracing,
    Key = case Entry of
              undefined -> Parent;
              _ -> Entry
          end,
    Before = maps:get(Key, Alike, 0),
    _ = case Before rem OneIn of
            0 -> Choose(Pid);
            _ -> beamline_trace:set(Trace, Pid, false, [call, return_to])
        end,
    Residents#residents{alike = Alike#{Key => Before + 1}}.

%% A process that is selected by taking a name has no record of its spawn, so it is described here.
-spec take_named([beamline_select:name()], residents()) -> residents().
take_named(Names, #residents{link = Link, named = Named} = Residents) ->
    New = [Pid || Pid <- beamline_select:find(Names), not is_map_key(Pid, Named)],
    Described = lists:flatmap(fun(Pid) -> beamline_census:describe(Link, Pid) end, New),
    beamline_link:records(Link, Described),
    lists:foldl(fun choose_caller/2,
                Residents#residents{named = maps:merge(Named, maps:from_keys(New, true))}, Described).

%% It has run by itself, and has to be asked for its entry point.
-spec ran(pid(), residents()) -> residents().
ran(_, #residents{n_undescribed = ?MOST_UNDESCRIBED} = Residents) ->
    Residents;
ran(Pid, #residents{undescribed = Pids, n_undescribed = Count} = Residents) ->
    Residents#residents{undescribed = [Pid | Pids], n_undescribed = Count + 1}.

%% At each of the agent's ticks, which bounds the rate.
-spec describe_some(residents()) -> residents().
describe_some(#residents{link = Link, undescribed = Pids, n_undescribed = Count} = Residents) ->
    {Now, Later} = lists:split(min(Count, ?DESCRIBED_AT_ONCE), Pids),
    beamline_link:records(Link, [beamline_census:as_hint(Process) ||
                                    Pid <- Now, Process <- beamline_census:describe(Link, Pid)]),
    Residents#residents{undescribed = Later, n_undescribed = Count - length(Now)}.
