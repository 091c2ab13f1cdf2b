%% Trace messages as events, with no value of the program's left in them. The tracer NIF makes the
%% same events.
-module(beamline_event).
-export([read/2, kind/1, shape/3]).
-export_type([event/0]).
-include("beamline_event.hrl").

-type event() :: #event{}.

%% Beyond this a message is not read through.
-define(SMALL_BYTES, 4096).

%% `Offset' is the VM's time offset. A time is monotonic, in nanoseconds.
-spec read(term(), integer()) -> event() | unknown.
read({trace_ts, Subject, Tag, Data, Scheduler, Time}, _) when is_integer(Time) ->
    #event{time = Time, scheduler = Scheduler, subject = Subject, tag = Tag, data = [Data]};
read({trace_ts, Subject, Tag, Data, More, Scheduler, Time}, _) when is_integer(Time) ->
    #event{time = Time, scheduler = Scheduler, subject = Subject, tag = Tag, data = [Data, More]};
%% A meta pattern says what it is there for.
read({trace_ts, Subject, call, Call, Purpose, Stamp}, Offset) ->
    #event{time = time_of(Stamp, Offset), subject = Subject, tag = Purpose, data = [Call]};
read({trace_ts, Subject, ReturnOrRaise, Function, _, Stamp}, Offset) ->
    Data = [Function, ReturnOrRaise],
    #event{time = time_of(Stamp, Offset), subject = Subject, tag = left, data = Data};
read({profile, Subject, Tag, Location, Time}, _) ->
    #event{time = Time, subject = Subject, tag = Tag, data = [Location]};
read({seq_trace, Label, Info, Stamp}, Offset) ->
    #event{time = time_of(Stamp, Offset), subject = Label, tag = seq_trace, data = [Info]};
read(_, _) ->
    unknown.

-spec time_of(term(), integer()) -> integer().
time_of({Mega, Seconds, Micro}, Offset) ->
    ((Mega * 1000000 + Seconds) * 1000000 + Micro) * 1000 - Offset;
time_of({Time, _Unique}, _) ->
    Time;
time_of(Time, _) when is_integer(Time) -> Time.

%% As --filter kind= names it. One of the kind `none' is not recorded.
-spec kind(atom()) -> atom().
kind(Tag) when Tag =:= in; Tag =:= out -> run;
kind(Tag) when Tag =:= in_exiting; Tag =:= out_exiting; Tag =:= out_exited -> run;
kind(Tag) when Tag =:= send; Tag =:= send_to_non_existing_process -> send;
kind(Tag) when Tag =:= call; Tag =:= return_to -> call;
kind(Tag) when Tag =:= gc_minor_start; Tag =:= gc_minor_end -> gc;
kind(Tag) when Tag =:= gc_major_start; Tag =:= gc_major_end -> gc;
kind(Tag) when Tag =:= spawn; Tag =:= spawned; Tag =:= open -> spawn;
kind(Tag) when Tag =:= exit; Tag =:= closed -> exit;
kind(Tag) when Tag =:= link; Tag =:= getting_linked -> link;
kind(Tag) when Tag =:= register; Tag =:= unregister -> register;
kind(Tag) when Tag =:= active; Tag =:= inactive -> profile;
kind(Tag) when Tag =:= 'receive'; Tag =:= note; Tag =:= seq_trace -> Tag;
kind(_) -> none.

%% Gives the event as it is recorded, or `filtered', and about how many bytes of the program's data
%% it had.
-spec shape(atom(), event(), beamline_agent:settings()) -> {event() | filtered, non_neg_integer()}.
shape(Kind, #event{data = [Message | Rest]} = Event, Settings) when
    Kind =:= send; Kind =:= 'receive'
->
    Size = iolist_size(term_to_iovec(Message)),
    Words = erts_debug:flat_size(Message),
    Peer =
        case Rest of
            [Other] -> beamline_shape:name(Other);
            [] -> undefined
        end,
    Shaped =
        case passes_filter(Message, Size, Settings) of
            true ->
                Event#event{
                    data = [
                        beamline_shape:message(Message), Peer, Size, digest(Message, Size, Words)
                    ]
                };
            false ->
                filtered
        end,
    {Shaped, Size + 8 * Words};
shape(spawn, #event{tag = open, data = [Owner, Command]} = Event, _) ->
    {Event#event{data = [Owner, beamline_shape:program(atom_to_list(Command))]}, 0};
shape(spawn, #event{data = [Other, Call]} = Event, _) ->
    {Event#event{data = [Other, beamline_entry:find(Call)]}, 8 * erts_debug:flat_size(Call)};
shape(seq_trace, #event{subject = Label, data = [{Kind, _Serial, From, To, Message}]} = Event, _) ->
    Info =
        {Kind, 0, beamline_shape:name(From), beamline_shape:name(To),
            beamline_shape:message(Message)},
    {Event#event{subject = beamline_shape:seq_label(Label), data = [Info]}, 0};
shape(Kind, Event, _) when Kind =:= run; Kind =:= call; Kind =:= profile ->
    {Event, 0};
shape(Kind, #event{data = [Term | _]} = Event, _) ->
    {Event#event{data = [shape_term(Kind, Term)]}, 0}.

-spec shape_term(atom(), term()) -> term().
shape_term(gc, Info) ->
    lists:sum([Words || {Key, Words} <- Info, Key =:= heap_size orelse Key =:= old_heap_size]);
shape_term(note, Call) ->
    beamline_shape:note(Call);
shape_term(exit, Reason) ->
    beamline_shape:reason(Reason);
shape_term(_, Term) ->
    beamline_shape:term(Term).

-spec passes_filter(term(), pos_integer(), beamline_agent:settings()) -> boolean().
passes_filter(_, Size, #{min_message := Least, max_message := Most}) when
    Size < Least; Size > Most
->
    false;
passes_filter(_, _, #{labels := []}) ->
    true;
passes_filter(Message, _, #{labels := Labels, keeps_labels := KeepsListed}) ->
    IsListed = lists:any(
        fun(Name) -> lists:member(Name, Labels) end, beamline_shape:label_names(Message)
    ),
    IsListed =:= KeepsListed.

%% Its lowest bit says that the message is mostly binaries or literals, which are not copied.
-spec digest(term(), pos_integer(), non_neg_integer()) -> non_neg_integer().
digest(Message, Size, Words) when Size =< ?SMALL_BYTES ->
    2 * erlang:phash2(Message) + bit(8 * Words < Size);
digest(Message, Size, Words) ->
    bit(8 * Words < Size orelse erts_debug:size_shared(Message) < Words div 4).

-spec bit(boolean()) -> 0 | 1.
bit(true) -> 1;
bit(false) -> 0.
